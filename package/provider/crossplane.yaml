apiVersion: meta.pkg.crossplane.io/v1
kind: Provider
metadata:
  name: provider-neutron
  annotations:
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/source: github.com/provider-neutron/provider-neutron
    meta.crossplane.io/description: OpenStack Neutron security groups and rules, edited without cutting traffic.
spec:
  capabilities: [safe-start]
  crossplane:
    version: ">=v2.0.0"
