# A three-tier shop, as a claim. Each tier becomes one
# security group: shop-web, shop-app and shop-db. Ports get a tier's group by their tags,
# in place of the default group. DHCP, metadata and DNS need no flow.
apiVersion: policy.neutron.crossplane.io/v1alpha1
kind: CloudNetworkPolicyClaim
metadata:
  name: shop
  namespace: shop
spec:
  ipFamilies: [IPv4, IPv6]
  networks:
    - {name: office, cidrs: [203.0.113.0/24]}
  services:
    - {name: api, ports: [tcp/8080, tcp/9000-9100]}
  tiers:
    - {name: web, attachTo: {portTags: [shop-web]}, egress: Open, description: Web servers, tags: [team-shop]}
    - {name: app, attachTo: {portTags: [shop-app]}, description: Application servers, tags: [team-shop]}
    - {name: db, attachTo: {portTags: [shop-db]}, description: Databases, tags: [team-shop]}
  flows:
    - {name: public, from: [anywhere], to: [web], services: [https]}
    - {name: web-app, from: [web], to: [app], services: [api]}
    - {name: app-db, from: [app], to: [db], services: [postgres]}
    - {name: admin, from: [office], to: [web, app, db], services: [ssh]}
