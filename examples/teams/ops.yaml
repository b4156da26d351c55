# The baseline in guardrails.yaml lets these two tiers in everywhere. This is their own side of it.
apiVersion: policy.neutron.m.crossplane.io/v1alpha1
kind: CloudNetworkPolicy
metadata:
  name: ops
  namespace: team-ops
spec:
  tiers:
    - {name: bastion, attachTo: {portTags: [ops-bastion]}, exportTo: ["*"]}
    - {name: monitoring, attachTo: {portTags: [ops-monitoring]}, exportTo: ["*"]}
  flows:
    - {name: staff, from: [office], to: [bastion], services: [ssh]}
    - {name: onward, from: [bastion], to: [cloud], services: [ssh]}
    - {name: scrape, from: [monitoring], to: [cloud], services: [metrics]}
