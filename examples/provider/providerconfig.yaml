# A login for the resources of one namespace.
apiVersion: neutron.m.crossplane.io/v1alpha1
kind: ProviderConfig
metadata:
  name: openstack
  namespace: default
spec:
  credentials:
    source: Secret
    secretRef: {name: openstack, key: clouds.yaml}
  cloud: openstack
