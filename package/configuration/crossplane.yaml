apiVersion: meta.pkg.crossplane.io/v1
kind: Configuration
metadata:
  name: configuration-network-policy
  annotations:
    meta.crossplane.io/source: github.com/provider-neutron/provider-neutron
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: Network policy for OpenStack, as a namespaced composite resource and as a claim.
spec:
  crossplane:
    version: ">=v2.0.0"
  dependsOn:
    - apiVersion: pkg.crossplane.io/v1
      kind: Provider
      package: registry.example.org/provider-neutron/provider-neutron
      version: ">=v0.0.0-0"
    - apiVersion: pkg.crossplane.io/v1
      kind: Function
      package: registry.example.org/provider-neutron/function-network-policy
      version: ">=v0.0.0-0"
