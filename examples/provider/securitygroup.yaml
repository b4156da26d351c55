# Two groups that name each other. A group allows what its rules list and
# nothing else, so the open egress that Neutron gives a new group is removed.
apiVersion: neutron.m.crossplane.io/v1alpha1
kind: SecurityGroup
metadata:
  name: web
  namespace: default
spec:
  providerConfigRef: {kind: ProviderConfig, name: openstack}
  forProvider:
    description: Web servers
    tags: [example]
    rules:
      - name: https
        description: Public HTTPS
        direction: ingress
        protocol: tcp
        ports: [443]
        remote: {cidrs: [0.0.0.0/0, "::/0"]}
      - name: ping
        direction: ingress
        protocol: icmp
        icmp: {type: 8, code: 0}
        remote: {self: true}
      - name: to-db
        direction: egress
        protocol: tcp
        ports: [5432]
        remote: {groupRef: {name: db}}
---
apiVersion: neutron.m.crossplane.io/v1alpha1
kind: SecurityGroup
metadata:
  name: db
  namespace: default
spec:
  providerConfigRef: {kind: ProviderConfig, name: openstack}
  forProvider:
    description: Databases
    tags: [example]
    rules:
      - name: from-web
        direction: ingress
        protocol: tcp
        ports: [5432]
        remote: {groupRef: {name: web}}
