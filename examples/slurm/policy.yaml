# A Slurm cluster: the traffic that StackHPC's Slurm appliance
# (github.com/stackhpc/ansible-slurm-appliance) allows one. Every host is in the tier
# cluster, and the login nodes are also in login.
apiVersion: policy.neutron.m.crossplane.io/v1alpha1
kind: CloudNetworkPolicy
metadata:
  name: slurm
  namespace: hpc
spec:
  tiers:
    - {name: cluster, egress: Open}
    # Restricted, and gets a warning for it: its hosts connect out through cluster.
    - {name: login}
  flows:
    - {name: internal, from: [cluster], to: [cluster], services: [any]}
    - {name: users, from: [anywhere], to: [login], services: [ssh, http, https]}
  tests:
    - {name: users log in, from: anywhere, to: cluster+login, service: ssh, expect: Allow}
    - {name: compute nodes are closed, from: anywhere, to: cluster, service: any, expect: Deny}
    - {name: login nodes submit jobs, from: cluster+login, to: cluster, service: tcp/6817, expect: Allow}
    - {name: shared storage stays inside, from: anywhere, to: cluster+login, service: nfs, expect: Deny}
