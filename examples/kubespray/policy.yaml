# A dual-stack Kubernetes cluster: the traffic that the OpenStack module of Kubespray
# (github.com/kubernetes-sigs/kubespray) allows one. Every host is in the tier k8s, and
# most are also in a tier for their role. A host gets the union of its tiers.
apiVersion: policy.neutron.m.crossplane.io/v1alpha1
kind: CloudNetworkPolicy
metadata:
  name: kubespray
  namespace: kubernetes
spec:
  ipFamilies: [IPv4, IPv6]
  networks:
    - {name: admins, cidrs: [198.51.100.0/24, "2001:db8:100::/48"]}
  tiers:
    - {name: k8s, egress: Open}
    # The rest are Restricted, and get a warning for it: their hosts connect out through k8s.
    - {name: bastion}
    - {name: k8s-master}
    - {name: k8s-worker}
    # These two hold rules that people add by hand.
    - {name: k8s-master-extra, unmanagedRules: Report}
    - {name: k8s-worker-extra, unmanagedRules: Report}
  flows:
    - {name: cluster, from: [k8s], to: [k8s], services: [any]}
    - {name: admin, from: [admins], to: [k8s], services: [ssh]}
    - {name: bastion, from: [anywhere], to: [bastion], services: [ssh]}
    - {name: api, from: [anywhere], to: [k8s-master], services: [kube-api]}
    - {name: node-ports, from: [anywhere], to: [k8s-worker], services: [tcp/30000-32767]}
    - {name: icmpv6, from: [anywhere], to: [k8s-master, k8s-worker], services: [icmpv6]}
    - {name: master-out, from: [k8s-master], to: ["::/0"], services: [any]}
  tests:
    - {name: the API is public, from: anywhere, to: k8s+k8s-master, service: kube-api, expect: Allow}
    - {name: etcd is not, from: anywhere, to: k8s+k8s-master, service: etcd, expect: Deny}
    - {name: nodes reach each other, from: k8s+k8s-worker, to: k8s+k8s-master, service: any, expect: Allow}
    - {name: admins log in directly, from: admins, to: k8s+k8s-worker, service: ssh, expect: Allow}
    - {name: others cannot, from: 192.0.2.1, to: k8s+k8s-worker, service: ssh, expect: Deny}
    - {name: workers boot, from: k8s+k8s-worker, to: metadata, service: http, expect: Allow}
