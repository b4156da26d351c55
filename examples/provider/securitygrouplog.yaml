# Logs the packets dropped at the ports of the group db, of securitygroup.yaml.
# Under Neutron's default policy, the config must hold an admin's login.
apiVersion: neutron.m.crossplane.io/v1alpha1
kind: SecurityGroupLog
metadata:
  name: db-drops
  namespace: default
spec:
  providerConfigRef: {kind: ProviderConfig, name: openstack}
  forProvider:
    securityGroupRef: {name: db}
    event: Drop
