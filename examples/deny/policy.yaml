# Deny flows, which the compiler subtracts since Neutron only allows, and a stateless tier.
apiVersion: policy.neutron.m.crossplane.io/v1alpha1
kind: CloudNetworkPolicy
metadata:
  name: site
  namespace: site
spec:
  networks:
    # The upper half is the guest network.
    - {name: office, cidrs: [203.0.113.0/24], except: [203.0.113.128/25]}
    - {name: campus, cidrs: [10.0.0.0/20]}
  tiers:
    # It tracks no connections, so the compiler writes rules for its replies.
    - {name: edge, stateful: false, subnets: [10.0.1.0/24], attachTo: {portTags: [site-edge]}}
    - {name: app, subnets: [10.0.2.0/24], attachTo: {portTags: [site-app]}}
    # Rules name it by its subnet, which can be cut out of campus. A group cannot.
    - {name: sandbox, egress: Open, subnets: [10.0.8.0/21], matchBy: Subnets, attachTo: {portTags: [site-sandbox]}}
  flows:
    - {name: public, from: [anywhere], to: [edge], services: [https]}
    - {name: edge-app, from: [edge], to: [app], services: [tcp/8080]}
    - {name: admin, from: [office], to: [edge, app, sandbox], services: [ssh]}

    # The lowest priority decides: the campus, but not the sandbox, but its test runner.
    - {name: runner, from: [10.0.8.10], to: [app], services: [https], priority: 100}
    - {name: no-sandbox, from: [sandbox], to: [app], services: [any], action: Deny, priority: 200, sides: Ingress}
    - {name: intranet, from: [campus], to: [app], services: [https]}
  tests:
    - {from: anywhere, to: edge, service: https, expect: Allow}
    - {from: 10.0.4.0/24, to: app, service: https, expect: Allow}
    - {name: the sandbox is shut out, from: sandbox@10.0.9.0/24, to: app, service: any, expect: Deny}
    - {name: but for its runner, from: sandbox@10.0.8.10, to: app, service: https, expect: Allow}
    - {name: guests cannot log in, from: 203.0.113.128/25, to: app, service: ssh, expect: Deny}
    - {name: reply rules open no low port, from: app, to: edge, service: tcp/8000-9000, expect: Deny}
