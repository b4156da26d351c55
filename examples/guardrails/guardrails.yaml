# The guardrails of the two Compositions on their own, for checking a policy before
# it is applied. This is a function's input, and not an object to create.
apiVersion: policy.neutron.fn.crossplane.io/v1alpha1
kind: Guardrails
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
