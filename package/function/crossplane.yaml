apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-network-policy
  annotations:
    meta.crossplane.io/source: github.com/provider-neutron/provider-neutron
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: Compiles a network policy of tiers and flows into OpenStack Neutron security groups.
spec:
  capabilities: [composition]
  crossplane:
    version: ">=v2.0.0"
