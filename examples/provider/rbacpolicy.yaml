# Lets another project put the group web, of securitygroup.yaml, on its ports and
# name it in its rules. `openstack project show NAME` gives a project's id.
apiVersion: neutron.m.crossplane.io/v1alpha1
kind: RBACPolicy
metadata:
  name: web-for-partner
  namespace: default
spec:
  providerConfigRef: {kind: ProviderConfig, name: openstack}
  forProvider:
    securityGroupRef: {name: web}
    targetProjectID: 5b1f0c9e7a3d4e2f8c6b0a1d9e8f7c6b
