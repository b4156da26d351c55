# Served by internal/controller/shared/uninstall. Crossplane fills in the name, the Service and its CA.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: provider-neutron
webhooks:
  # The name is all that the API server shows when the provider does not answer.
  - name: to-skip-this-check-label-it.allow-deletion.neutron.m.crossplane.io
    admissionReviewVersions: [v1]
    sideEffects: None
    # The label below lets a broken provider be removed, since the API server then asks nobody.
    failurePolicy: Fail
    timeoutSeconds: 30
    clientConfig:
      service: {name: provider-neutron, namespace: crossplane-system, path: /validate-uninstall}
    rules:
      - {operations: [DELETE], apiGroups: [pkg.crossplane.io], apiVersions: ["*"], resources: [configurations, providers]}
      - {operations: [DELETE], apiGroups: [apiextensions.crossplane.io], apiVersions: ["*"], resources: [compositeresourcedefinitions]}
    objectSelector:
      matchExpressions:
        - {key: neutron.m.crossplane.io/allow-deletion, operator: NotIn, values: ["true"]}
    matchConditions:
      # A package's name is up to its user, so it is known by its repository.
      - name: ours
        expression: >-
          request.resource.group == 'pkg.crossplane.io'
          ? oldObject.spec.package.matches('/(provider-neutron|configuration-network-policy)[:@][^/]*$')
          : oldObject.spec.group in ['policy.neutron.crossplane.io', 'policy.neutron.m.crossplane.io']
