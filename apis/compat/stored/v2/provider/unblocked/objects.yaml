# Groups that were under a block, which has since been removed.
apiVersion: neutron.m.crossplane.io/v1alpha1
kind: ProviderConfig
metadata: {name: openstack, namespace: old-tenant}
spec:
  addressGroupsEnforced: true
  credentials: {source: Secret, secretRef: {name: openstack, key: clouds.yaml}}
---
apiVersion: neutron.m.crossplane.io/v1alpha1
kind: SecurityGroup
metadata:
  name: carved
  namespace: old-tenant
  finalizers: [finalizer.managedresource.crossplane.io]
  annotations:
    crossplane.io/external-name: 4e8a1c73-0b5d-4f29-a6e1-9c3d7b2f5a60
    neutron.m.crossplane.io/state: '{"carved":[{"direction":"ingress","ethertype":"IPv4","protocol":"tcp","port_range_min":22,"port_range_max":22,"remote_ip_prefix":"192.0.2.0/24","description":"by hand"}],"id":"4e8a1c73-0b5d-4f29-a6e1-9c3d7b2f5a60","project":"0ddba11c0ffee0ddba11c0ffee0ddba1","created":true,"claimed":true,"ready":true}'
spec:
  providerConfigRef: {kind: ProviderConfig, name: openstack}
  forProvider: {unmanagedRules: Report}
---
apiVersion: neutron.m.crossplane.io/v1alpha1
kind: SecurityGroup
metadata:
  name: remainders
  namespace: old-tenant
  finalizers: [finalizer.managedresource.crossplane.io]
  annotations:
    crossplane.io/external-name: b72f9d04-6c1e-4a83-95b7-2e0a8d4c6f19
    neutron.m.crossplane.io/state: '{"id":"b72f9d04-6c1e-4a83-95b7-2e0a8d4c6f19","project":"0ddba11c0ffee0ddba11c0ffee0ddba1","created":true,"claimed":true,"ready":true,"remainders":["192.0.2.0/24"]}'
spec:
  providerConfigRef: {kind: ProviderConfig, name: openstack}
  forProvider: {}
