# Puts the group "web" on every port of the project that has the tag "shop-web".
# ReplaceDefault also takes "default" off those ports, and gives it back on deletion.
apiVersion: neutron.m.crossplane.io/v1alpha1
kind: PortAttachment
metadata:
  name: web
  namespace: default
spec:
  providerConfigRef: {kind: ProviderConfig, name: openstack}
  forProvider:
    mode: ReplaceDefault
    targets:
      - name: web
        groupRefs: [{name: web}]
        portTags: [shop-web]
