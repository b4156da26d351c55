# What format v2 adds to v1, as a backup holds it.
apiVersion: neutron.m.crossplane.io/v1alpha1
kind: ProviderConfig
metadata: {name: openstack, namespace: old-tenant}
spec:
  credentials: {source: Secret, secretRef: {name: openstack, key: clouds.yaml}}
---
apiVersion: neutron.m.crossplane.io/v1alpha1
kind: ProviderConfig
metadata: {name: admin, namespace: old-tenant}
spec:
  credentials: {source: Secret, secretRef: {name: admin, key: clouds.yaml}}
---
apiVersion: neutron.m.crossplane.io/v1alpha1
kind: SecurityGroup
metadata:
  name: confirmed
  namespace: old-tenant
  uid: 5a1e9c37-0d42-4b86-a7f3-2c9b6e4d8f15
  finalizers: [finalizer.managedresource.crossplane.io]
  labels: {policy.neutron.m.crossplane.io/tier: confirmed}
  annotations:
    crossplane.io/external-name: 3d0c5a52-6f0e-4a0b-8d6e-7c1f0b9a2e41
    neutron.m.crossplane.io/state: '{"id":"3d0c5a52-6f0e-4a0b-8d6e-7c1f0b9a2e41","project":"0ddba11c0ffee0ddba11c0ffee0ddba1","created":true,"claimed":true,"ready":true,"uid":"5a1e9c37-0d42-4b86-a7f3-2c9b6e4d8f15"}'
    policy.neutron.m.crossplane.io/policy: CloudNetworkPolicy/shop
spec:
  providerConfigRef: {kind: ProviderConfig, name: openstack}
  forProvider: {}
---
apiVersion: neutron.m.crossplane.io/v1alpha1
kind: SecurityGroup
metadata:
  name: moved
  namespace: old-tenant
  uid: e27b4f60-8c19-4d53-b6a2-9f0d3c7e1a84
  finalizers: [finalizer.managedresource.crossplane.io]
  labels: {policy.neutron.m.crossplane.io/tier: moved}
  annotations:
    crossplane.io/external-name: 91b7e6c4-2a58-4f37-b0c9-5e4d8a1f6b73
    neutron.m.crossplane.io/state: '{"id":"91b7e6c4-2a58-4f37-b0c9-5e4d8a1f6b73","project":"ad0111c0ffeead0111c0ffeead0111c0","created":true,"claimed":true,"ready":true,"uid":"e27b4f60-8c19-4d53-b6a2-9f0d3c7e1a84","config":{"kind":"ProviderConfig","name":"admin"}}'
    policy.neutron.m.crossplane.io/policy: CloudNetworkPolicy/shop
spec:
  providerConfigRef: {kind: ProviderConfig, name: openstack}
  forProvider: {}
---
apiVersion: neutron.m.crossplane.io/v1alpha1
kind: SecurityGroup
metadata:
  name: twins
  namespace: old-tenant
  uid: 7f93c1d8-4e27-4a60-85b9-d2a6f0e3c741
  finalizers: [finalizer.managedresource.crossplane.io]
  annotations:
    crossplane.io/external-name: c84f2d19-7b63-4e05-9a2d-1f6e3b8c5d07
    neutron.m.crossplane.io/state: '{"twins":["0b6d3e92-51c7 a45f8c03-9d2e"],"id":"c84f2d19-7b63-4e05-9a2d-1f6e3b8c5d07","project":"0ddba11c0ffee0ddba11c0ffee0ddba1","created":true,"claimed":true,"ready":true}'
spec:
  providerConfigRef: {kind: ProviderConfig, name: openstack}
  forProvider: {rules: [{name: ssh, direction: ingress, protocol: tcp, ports: [22], remote: {cidrs: [192.0.2.0/24]}}]}
---
apiVersion: neutron.m.crossplane.io/v1alpha1
kind: RBACPolicy
metadata:
  name: found
  namespace: old-tenant
  finalizers: [finalizer.managedresource.crossplane.io]
  annotations:
    crossplane.io/external-name: 68e0a7b5-3f14-4c92-8b5d-0a7c2e9f4d36
    neutron.m.crossplane.io/state: '{"id":"68e0a7b5-3f14-4c92-8b5d-0a7c2e9f4d36","project":"0ddba11c0ffee0ddba11c0ffee0ddba1","created":true,"found":true,"claimed":true,"ready":true}'
spec:
  providerConfigRef: {kind: ProviderConfig, name: openstack}
  forProvider: {securityGroupID: c84f2d19-7b63-4e05-9a2d-1f6e3b8c5d07, targetProjectID: 5ca1ab1e5ca1ab1e5ca1ab1e5ca1ab1e}
