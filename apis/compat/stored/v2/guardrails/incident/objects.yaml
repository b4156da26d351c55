# Guardrails hold no state but their spec.
apiVersion: neutron.m.crossplane.io/v1alpha1
kind: ClusterGuardrails
metadata: {name: stored}
spec:
  namespaceSelector:
    matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [sandbox]}]
  attachmentModes: [Exclusive]
  block:
    - {name: scanner, cidrs: [192.0.2.128/25, "2001:db8::7"], description: It tried every port}
    - {name: over, cidrs: [192.0.2.0/26], expiresAt: "2020-01-31T18:00:00Z"}
