apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: xcloudnetworkpolicies.policy.neutron.crossplane.io
spec:
  compositeTypeRef:
    apiVersion: policy.neutron.crossplane.io/v1alpha1
    kind: XCloudNetworkPolicy
  mode: Pipeline
  pipeline:
    - step: compile-policy
      functionRef:
        # Crossplane names a dependency after its repository path.
        name: provider-neutron-function-network-policy
