# Limits on every policy and managed resource of the cluster.
apiVersion: neutron.m.crossplane.io/v1alpha1
kind: ClusterGuardrails
metadata:
  name: default
spec:
  maxRules: 100
  allowedProviderConfigs:
    - {kind: ClusterProviderConfig, name: default}
    - {kind: ProviderConfig, name: openstack}
  networks:
    - {name: monitoring, cidrs: [10.250.0.0/24]}
    - {name: company, cidrs: [10.0.0.0/8]}
  exposure:
    - {name: remote-login, services: [ssh, rdp], widestIPv4: 24, widestIPv6: 64}
    - {name: databases, services: [postgres, mysql, redis], trusted: [company]}
  baseline:
    - {name: metrics, from: [monitoring], services: [tcp/9100]}
