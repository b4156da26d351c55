# Served by internal/controller/shared/uninstall. Crossplane fills in the name, the Service and its CA.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: provider-neutron
webhooks:
  - name: uninstall.neutron.m.crossplane.io
    admissionReviewVersions: [v1]
    sideEffects: None
    # A provider that is broken or scaled to zero must not block its own removal.
    failurePolicy: Ignore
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
