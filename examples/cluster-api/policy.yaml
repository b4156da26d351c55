# A Kubernetes cluster with Calico and a bastion: the traffic that Cluster API Provider
# OpenStack (github.com/kubernetes-sigs/cluster-api-provider-openstack) allows one.
apiVersion: policy.neutron.m.crossplane.io/v1alpha1
kind: CloudNetworkPolicy
metadata:
  name: capi
  namespace: kubernetes
spec:
  networks:
    - {name: cluster-subnet, cidrs: [10.6.0.0/24]}
  services:
    - {name: calico, ports: [tcp/179, ipip]}
  tiers:
    - {name: bastion, egress: Open}
    - {name: controlplane, egress: Open}
    - {name: worker, egress: Open}
  flows:
    - {name: api, from: [anywhere], to: [controlplane], services: [kube-api]}
    - {name: bastion, from: [anywhere], to: [bastion], services: [ssh]}
    - {name: ssh, from: [bastion], to: [controlplane, worker], services: [ssh]}
    - {name: etcd, from: [controlplane], to: [controlplane], services: [etcd, etcd-peer]}
    - {name: mesh, from: [controlplane, worker], to: [controlplane, worker], services: [kubelet, calico]}
    - {name: node-ports, from: [cluster-subnet, controlplane, worker], to: [worker], services: [node-ports]}
    # The policy is IPv4, and so is its Open egress. The hosts may also connect out over IPv6.
    - {name: out-v6, from: [bastion, controlplane, worker], to: ["::/0"], services: [any]}
  tests:
    - {name: the API is public, from: anywhere, to: controlplane, service: kube-api, expect: Allow}
    - {name: only the control plane reaches etcd, from: worker, to: controlplane, service: etcd, expect: Deny}
    - {name: the bastion reaches nodes, from: bastion, to: worker, service: ssh, expect: Allow}
    - {name: nobody else does, from: anywhere, to: worker, service: ssh, expect: Deny}
    - {name: node ports are not public, from: 192.0.2.1, to: worker, service: node-ports, expect: Deny}
