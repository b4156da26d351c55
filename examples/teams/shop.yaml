# The shop calls the billing team's API, and has a visitor.
apiVersion: policy.neutron.m.crossplane.io/v1alpha1
kind: CloudNetworkPolicy
metadata:
  name: shop
  namespace: team-shop
spec:
  networks:
    - {name: invoices, tierRef: {namespace: team-billing, policy: billing, tier: api}}
  tiers:
    - {name: web, attachTo: {portTags: [shop-web]}, exportTo: [team-billing]}
  flows:
    - {name: public, from: [anywhere], to: [web], services: [https]}
    - {name: invoice, from: [web], to: [invoices], services: [https]}
    - name: visit
      description: The vendor looks into slow checkouts
      from: [198.51.100.7]
      to: [web]
      services: [ssh]
      expiresAt: "2030-01-31T18:00:00Z"
  tests:
    - {name: public, from: anywhere, to: web, service: https, expect: Allow}
