apiVersion: meta.pkg.crossplane.io/v1
kind: Configuration
metadata:
  name: configuration-network-policy
  annotations:
    meta.crossplane.io/source: github.com/provider-neutron/provider-neutron
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: Network policy for OpenStack, as a namespaced composite resource and as a claim.
    meta.crossplane.io/maintainer: The provider-neutron project
    friendly-name.meta.crossplane.io: Network policy for OpenStack
    meta.crossplane.io/iconURI: data:image/svg+xml;base64,PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA4IDgiPjxwYXRoIGQ9Ik00IDBsMyAxdjNxMCAzLTMgNC0zLTEtMy00VjF6IiBmaWxsPSIjMmI2Y2IwIi8+PC9zdmc+
    meta.crossplane.io/readme: |
      Adds `CloudNetworkPolicy` and `CloudNetworkPolicyClaim`: one short policy of tiers and flows becomes a complete
      set of Neutron security groups, on the ports that you choose.

      It installs `provider-neutron` and `function-network-policy`. Give the provider a `clouds.yaml` with a
      ClusterProviderConfig named `default`, and then apply a policy. Delete the policies before you uninstall it.
spec:
  crossplane:
    # 2.0 refuses an activation policy in a package. Without "-0", no pre-release would match.
    version: ">=v2.2.0-0"
  dependsOn:
    - apiVersion: pkg.crossplane.io/v1
      kind: Provider
      package: registry.example.org/provider-neutron/provider-neutron
      version: ">=v0.0.0-0"
    - apiVersion: pkg.crossplane.io/v1
      kind: Function
      package: registry.example.org/provider-neutron/function-network-policy
      version: ">=v0.0.0-0"
