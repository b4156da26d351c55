apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: cloudnetworkpolicies.policy.neutron.m.crossplane.io
spec:
  compositeTypeRef:
    apiVersion: policy.neutron.m.crossplane.io/v1alpha1
    kind: CloudNetworkPolicy
  mode: Pipeline
  pipeline:
    - step: compile-policy
      functionRef:
        # Crossplane names a dependency after its repository path.
        name: provider-neutron-function-network-policy
