# Lets Crossplane and the provider read the labels of namespaces, which Crossplane grants neither.
# A ClusterGuardrails needs that if its namespaceSelector names any label but kubernetes.io/metadata.name.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: provider-neutron-namespace-reader
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: provider-neutron-namespace-reader
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: provider-neutron-namespace-reader}
subjects:
  # The provider's account is named after its revision, so this names all of Crossplane's namespace.
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:serviceaccounts:crossplane-system"}
