# The provider starts only once one of its kinds is activated.
apiVersion: apiextensions.crossplane.io/v1alpha1
kind: ManagedResourceActivationPolicy
metadata:
  name: configuration-network-policy
spec:
  activate:
    - "*.neutron.m.crossplane.io"
