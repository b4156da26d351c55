# A Kubernetes cluster with Calico, gossip DNS, a bastion and a load balancer in
# front of its API: the traffic that kOps (github.com/kubernetes/kops) allows one on OpenStack.
apiVersion: policy.neutron.m.crossplane.io/v1alpha1
kind: CloudNetworkPolicy
metadata:
  name: cluster
  namespace: kubernetes
spec:
  # The cluster is reached, and reaches out, over both families. Inside it speaks IPv4.
  ipFamilies: [IPv4, IPv6]
  networks:
    - {name: node-port-clients, cidrs: [198.51.100.0/24]}
  services:
    - {name: kubelet, ports: [tcp/10250]}
    - {name: cadvisor, ports: [tcp/4194]}
    - {name: gossip, ports: [tcp/3993, tcp/3998-4000]}
    - {name: etcd, ports: [tcp/2380-2381, tcp/3994-3997, tcp/4001-4002]}
    - {name: etcd-client, ports: [tcp/4001]}
    - {name: node-exporter, ports: [tcp/9100]}
    - {name: cloud-controller, ports: [tcp/10258]}
    - {name: node-ports, ports: [tcp/30000-32767, udp/30000-32767]}
  tiers:
    - {name: api-lb, egress: Open}
    - {name: bastions, egress: Open}
    - {name: masters, egress: Open}
    - {name: nodes, egress: Open}
  flows:
    - {name: api, from: [anywhere], to: [api-lb], services: [https]}
    - {name: bastion, from: [anywhere], to: [bastions], services: [ssh]}
    - {name: node-ports, from: [node-port-clients], to: [nodes], services: [node-ports]}

    - {name: ssh, from: [bastions], to: [masters, nodes], services: [ssh], ipFamilies: [IPv4]}
    - {name: apiserver, from: [api-lb, masters, nodes], to: [masters], services: [https], ipFamilies: [IPv4]}
    - {name: mesh, from: [masters, nodes], to: [masters, nodes], services: [kubelet, cadvisor, gossip, bgp], ipFamilies: [IPv4]}
    - {name: etcd, from: [masters], to: [masters], services: [etcd], ipFamilies: [IPv4]}
    - {name: masters-dns, from: [masters], to: [masters, nodes], services: [dns], ipFamilies: [IPv4]}
    - {name: nodes-masters, from: [nodes], to: [masters], services: [dns, etcd-client, cloud-controller], ipFamilies: [IPv4]}
    - {name: metrics, from: [nodes], to: [masters, nodes], services: [node-exporter], ipFamilies: [IPv4]}
    # kOps accepts Calico's tunnels from any source. [masters, nodes] is tighter.
    - {name: tunnels, from: [anywhere], to: [masters, nodes], services: [ipip], ipFamilies: [IPv4]}
  tests:
    - {name: the API is public, from: anywhere, to: api-lb, service: https, expect: Allow}
    - {name: only through its load balancer, from: anywhere, to: masters, service: https, expect: Deny}
    - {name: the bastions reach nodes, from: bastions, to: nodes, service: ssh, ipFamilies: [IPv4], expect: Allow}
    - {name: nobody else does, from: anywhere, to: nodes, service: ssh, expect: Deny}
    - {name: nodes are no etcd peers, from: nodes, to: masters, service: etcd-peer, expect: Deny}
