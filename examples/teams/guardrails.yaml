# The security team's part: one object that binds three teams.
apiVersion: neutron.m.crossplane.io/v1alpha1
kind: ClusterGuardrails
metadata:
  name: company
spec:
  namespaceSelector:
    matchExpressions:
      - {key: kubernetes.io/metadata.name, operator: In, values: [team-ops, team-shop, team-billing]}
  attachmentModes: [ReplaceDefault, Exclusive]
  # Policies can use these names too.
  networks:
    - {name: office, cidrs: [203.0.113.0/24]}
    - {name: cloud, cidrs: [10.0.0.0/8]}
    - {name: bastions, tierRef: {namespace: team-ops, policy: ops, tier: bastion}}
    - {name: monitors, tierRef: {namespace: team-ops, policy: ops, tier: monitoring}}
  services:
    - {name: metrics, ports: [tcp/9100]}
  exposure:
    - {name: remote-login, services: [ssh, rdp], widestIPv4: 24, widestIPv6: 64}
  baseline:
    - {name: login, from: [bastions], services: [ssh]}
    - {name: metrics, from: [monitors], services: [metrics]}
