# Flux's health checks. Copy wait, retryInterval and healthCheckExprs into your own Kustomization.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: network-policies
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./network-policies
  prune: true
  interval: 10m
  timeout: 5m
  wait: true
  # The provider retries a failure, so Flux should look again soon.
  retryInterval: 1m
  healthCheckExprs:
    - apiVersion: policy.neutron.m.crossplane.io/v1alpha1
      kind: CloudNetworkPolicy
      # Synced dates the others: on a composite the function's conditions have no generation.
      inProgress: &unjudged >-
        has(metadata.deletionTimestamp) || !status.?conditions.orValue([]).exists(c,
        c.type == 'Synced' && c.reason != 'ReconcilePaused' && c.?observedGeneration.orValue(0) == metadata.generation)
      # PolicyEnforced stays False while the edit that closes the port is being applied.
      failed: >-
        status.conditions.exists(c, c.type in ['PolicyApplied', 'Synced'] && c.status == 'False' && c.reason != 'Applying') ||
        status.conditions.exists(c, c.type == 'PolicyEnforced' && c.status == 'False') &&
        status.conditions.exists(c, c.type == 'PolicyApplied' && c.status == 'True')
      current: &policyCurrent >-
        ['PolicyApplied', 'PolicyEnforced', 'Ready', 'Synced'].all(t, status.conditions.exists(c, c.type == t && c.status == 'True')) &&
        metadata.?annotations[?'policy.neutron.m.crossplane.io/revision'].orValue('') in ['', status.?appliedRevision.orValue('')]

    # A claim's conditions take its new generation before the edit has been looked at.
    # With `failed`, the commit that fixes a claim would itself be reported as failed.
    - apiVersion: policy.neutron.crossplane.io/v1alpha1
      kind: CloudNetworkPolicyClaim
      inProgress: *unjudged
      current: *policyCurrent

    # Ready stays True through an edit, so SubResourcesReady decides.
    - apiVersion: neutron.m.crossplane.io/v1alpha1
      kind: SecurityGroup
      inProgress: *unjudged
      failed: &failed >-
        status.conditions.exists(c, c.?observedGeneration.orValue(0) == metadata.generation &&
        c.type in ['SubResourcesReady', 'Synced'] && c.status != 'True' && !(c.reason in ['Applying', 'WaitingForReference']))
      current: &current >-
        ['SubResourcesReady', 'Ready', 'Synced', 'Progressing'].all(t, status.conditions.exists(c,
        c.type == t && c.status == (t == 'Progressing' ? 'False' : 'True') && c.?observedGeneration.orValue(0) == metadata.generation))
    - {apiVersion: neutron.m.crossplane.io/v1alpha1, kind: SecurityGroupRule, inProgress: *unjudged, failed: *failed, current: *current}
    - {apiVersion: neutron.m.crossplane.io/v1alpha1, kind: PortAttachment, inProgress: *unjudged, failed: *failed, current: *current}
    - {apiVersion: neutron.m.crossplane.io/v1alpha1, kind: AddressGroup, inProgress: *unjudged, failed: *failed, current: *current}
    - {apiVersion: neutron.m.crossplane.io/v1alpha1, kind: RBACPolicy, inProgress: *unjudged, failed: *failed, current: *current}
    - {apiVersion: neutron.m.crossplane.io/v1alpha1, kind: SecurityGroupLog, inProgress: *unjudged, failed: *failed, current: *current}

    - apiVersion: neutron.m.crossplane.io/v1alpha1
      kind: ProviderConfig
      inProgress: &deleting has(metadata.deletionTimestamp)
      failed: &configFailed >-
        status.?conditions.orValue([]).exists(c,
        c.type == 'Ready' && c.status == 'False' && c.?observedGeneration.orValue(0) == metadata.generation)
      current: &configCurrent >-
        status.?conditions.orValue([]).exists(c,
        c.type == 'Ready' && c.status == 'True' && c.?observedGeneration.orValue(0) == metadata.generation)
    - {apiVersion: neutron.m.crossplane.io/v1alpha1, kind: ClusterProviderConfig, inProgress: *deleting, failed: *configFailed, current: *configCurrent}

    - apiVersion: neutron.m.crossplane.io/v1alpha1
      kind: ClusterGuardrails
      inProgress: *deleting
      failed: >-
        status.?conditions.orValue([]).exists(c, c.type == 'Enforced' && c.status == 'False' &&
        c.?observedGeneration.orValue(0) == metadata.generation && !(c.reason in ['Applying', 'PolicyNotUpdated']))
      current: >-
        status.?conditions.orValue([]).exists(c,
        c.type == 'Enforced' && c.status == 'True' && c.?observedGeneration.orValue(0) == metadata.generation)
