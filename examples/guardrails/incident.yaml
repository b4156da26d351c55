# A block in every namespace. It is an object of its own, so that deleting it ends the block.
apiVersion: neutron.m.crossplane.io/v1alpha1
kind: ClusterGuardrails
metadata:
  name: incident
spec:
  block:
    - name: scanner
      cidrs: [192.0.2.0/24]
      description: It tries stolen passwords
