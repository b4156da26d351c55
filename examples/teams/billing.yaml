# Billing has a project of its own. The groups that it names, and that name it, are shared for it.
apiVersion: policy.neutron.m.crossplane.io/v1alpha1
kind: CloudNetworkPolicy
metadata:
  name: billing
  namespace: team-billing
spec:
  networks:
    - {name: shop, tierRef: {namespace: team-shop, policy: shop, tier: web}}
  tiers:
    - {name: api, attachTo: {portTags: [billing-api]}, exportTo: [team-shop]}
  flows:
    - {name: invoice, from: [shop], to: [api], services: [https]}
