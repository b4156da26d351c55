# A set of addresses for rules to name with remote: {addressGroupRef: {name: offices}}.
# Such a rule needs addressGroupsEnforced: true in its provider config.
apiVersion: neutron.m.crossplane.io/v1alpha1
kind: AddressGroup
metadata:
  name: offices
  namespace: default
spec:
  providerConfigRef: {kind: ProviderConfig, name: openstack}
  forProvider:
    description: Offices and the VPN
    addresses: [203.0.113.0/24, 198.51.100.7, "2001:db8::/48"]
