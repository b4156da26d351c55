# The limits of guardrails.yaml as a step's input, for only the policies that name this Composition.
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: guarded
spec:
  compositeTypeRef:
    apiVersion: policy.neutron.m.crossplane.io/v1alpha1
    kind: CloudNetworkPolicy
  mode: Pipeline
  pipeline:
    - step: compile-policy
      # The name depends on the registry: `kubectl get functions` shows yours.
      functionRef:
        name: provider-neutron-function-network-policy
      input:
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
