# Lets a team write the policies of its namespace, and read what they compose.
# Do not bind crossplane-edit instead: it also writes Secrets, configs, groups
# and, in a ClusterRoleBinding, the guardrails themselves.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: network-policy-author
rules:
  - apiGroups: [policy.neutron.crossplane.io]
    resources: [cloudnetworkpolicyclaims]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [policy.neutron.m.crossplane.io]
    resources: [cloudnetworkpolicies]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [neutron.m.crossplane.io]
    resources: [securitygroups, securitygrouprules, portattachments, addressgroups, rbacpolicies, securitygrouplogs, providerconfigs]
    verbs: [get, list, watch]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [get, list, watch]
---
# One of these for each team.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: network-policy-author
  namespace: shop
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: network-policy-author}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: team-shop}
