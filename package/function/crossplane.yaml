apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-network-policy
  annotations:
    meta.crossplane.io/source: github.com/provider-neutron/provider-neutron
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: Compiles a network policy of tiers and flows into OpenStack Neutron security groups.
    meta.crossplane.io/maintainer: The provider-neutron project
    friendly-name.meta.crossplane.io: Network policy compiler
    meta.crossplane.io/iconURI: data:image/svg+xml;base64,PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA4IDgiPjxwYXRoIGQ9Ik00IDBsMyAxdjNxMCAzLTMgNC0zLTEtMy00VjF6IiBmaWxsPSIjMmI2Y2IwIi8+PC9zdmc+
    meta.crossplane.io/readme: |
      Compiles a network policy of tiers and flows into the resources of `provider-neutron`, with one security group
      for each tier. Its optional input, `Guardrails`, sets a platform team's limits on every policy.

      `configuration-network-policy` installs it as a dependency, and has the Compositions that call it.
spec:
  capabilities: [composition]
  crossplane:
    version: ">=v2.2.0-0"
