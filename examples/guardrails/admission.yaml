# Without this, a policy could choose the shipped Composition, which has no guardrails,
# or stay on an old revision of a guarded one.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: guarded-network-policies
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [policy.neutron.crossplane.io, policy.neutron.m.crossplane.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [cloudnetworkpolicyclaims, cloudnetworkpolicies]
  matchConditions:
    # A policy from before the guardrails can still be reconciled and deleted.
    - name: spec-changes
      expression: oldObject == null || object.spec != oldObject.spec
    - name: not-crossplane-updating
      expression: oldObject == null || request.userInfo.username != 'system:serviceaccount:crossplane-system:crossplane'
  variables:
    - name: claim
      expression: request.kind.kind == 'CloudNetworkPolicyClaim'
    - name: composition
      expression: "variables.claim ? 'guarded-claim' : 'guarded'"
    - name: path
      expression: "variables.claim ? 'spec' : 'spec.crossplane'"
    - name: choice
      expression: "variables.claim ? object.spec : object.spec.?crossplane.orValue({})"
  validations:
    - expression: variables.choice.?compositionRef.?name.orValue('') == variables.composition
      messageExpression: "'guardrails apply here: set ' + variables.path + '.compositionRef.name to ' + variables.composition"
    - expression: variables.choice.?compositionUpdatePolicy.orValue('Automatic') == 'Automatic'
      messageExpression: "'guardrails apply here: set ' + variables.path + '.compositionUpdatePolicy to Automatic'"
    - expression: "!has(variables.choice.compositionRevisionSelector)"
      messageExpression: "'guardrails apply here: remove ' + variables.path + '.compositionRevisionSelector'"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: guarded-network-policies
spec:
  policyName: guarded-network-policies
  validationActions: [Deny]
  matchResources:
    # Every namespace but the platform team's own.
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [crossplane-system]}
