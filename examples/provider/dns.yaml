# A group whose members may reach a service by its DNS name. The provider keeps
# one rule for each of the name's addresses.
apiVersion: neutron.m.crossplane.io/v1alpha1
kind: SecurityGroup
metadata:
  name: checkout
  namespace: default
spec:
  providerConfigRef: {kind: ProviderConfig, name: openstack}
  forProvider:
    rules:
      - name: payments
        direction: egress
        protocol: tcp
        ports: [443]
        remote: {fqdns: [api.example.org]}
      # The members must be able to look the name up too.
      - {name: dns-udp, direction: egress, protocol: udp, ports: [53], remote: {cidrs: [192.0.2.53]}}
      - {name: dns-tcp, direction: egress, protocol: tcp, ports: [53], remote: {cidrs: [192.0.2.53]}}
