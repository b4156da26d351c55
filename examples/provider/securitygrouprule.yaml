# A rule that another team, or another file, adds to the group "web". The group
# needs no setting for it, and the rule goes when this object does.
apiVersion: neutron.m.crossplane.io/v1alpha1
kind: SecurityGroupRule
metadata:
  name: office-ssh
  namespace: default
spec:
  providerConfigRef: {kind: ProviderConfig, name: openstack}
  forProvider:
    securityGroupRef: {name: web}
    description: SSH from the office
    direction: ingress
    protocol: tcp
    ports: [22]
    remote: {cidrs: [203.0.113.0/24]}
