apiVersion: meta.pkg.crossplane.io/v1
kind: Provider
metadata:
  name: provider-neutron
  annotations:
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/source: github.com/provider-neutron/provider-neutron
    meta.crossplane.io/description: OpenStack Neutron security groups and rules, edited without cutting traffic.
    meta.crossplane.io/maintainer: The provider-neutron project
    friendly-name.meta.crossplane.io: OpenStack Neutron
    meta.crossplane.io/iconURI: data:image/svg+xml;base64,PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA4IDgiPjxwYXRoIGQ9Ik00IDBsMyAxdjNxMCAzLTMgNC0zLTEtMy00VjF6IiBmaWxsPSIjMmI2Y2IwIi8+PC9zdmc+
    meta.crossplane.io/readme: |
      Manages OpenStack Neutron security groups and their rules, port attachments, address groups, RBAC policies and
      logs, as namespaced managed resources. An edit never cuts traffic that it keeps, and never opens traffic that
      nobody asked for.

      It starts once one of its kinds is activated. `configuration-network-policy` does that, and installs it as a
      dependency. Give it a `clouds.yaml` with a ClusterProviderConfig named `default`.
spec:
  capabilities: [safe-start]
  crossplane:
    version: ">=v2.2.0-0"
