# For `crossplane composition render`: the function, running on this machine.
apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: provider-neutron-function-network-policy
  annotations:
    render.crossplane.io/runtime: Development
    render.crossplane.io/runtime-development-target: 127.0.0.1:9443
spec:
  package: registry.example.org/provider-neutron/function-network-policy:v0.0.0-dev
