# A Prometheus rule file. It expects the job names of podmonitor.yaml or prometheus.yaml.
# Only the leader has figures, so max drops the pod's labels and an alert outlasts a takeover.
groups:
  - name: provider-neutron
    rules:
      - alert: NetworkPolicyNotEnforced
        expr: min by (namespace, policy) (min_over_time(provider_neutron_policy_enforced{job="provider-neutron"}[2m])) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Policy {{ $labels.namespace }}/{{ $labels.policy }} does not hold on its ports."
          description: The message of its PolicyEnforced condition names the port, the group, the rule and the way out.

      - alert: GuardrailsNotEnforced
        expr: min by (name) (min_over_time(provider_neutron_guardrails_enforced{job="provider-neutron"}[2m])) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "ClusterGuardrails {{ $labels.name }} is not in force everywhere."
          description: Its Enforced condition and status.gaps say where not, and why.

      - alert: NeutronRevocationBlocked
        expr: max by (kind, namespace, name) (max_over_time(provider_neutron_revocations_blocked{job="provider-neutron"}[2m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} still allows traffic that was revoked."
          description: The message of its SubResourcesReady condition names the rule and what holds it back.

      - alert: NeutronResourcesNotReady
        expr: max by (gvk) (crossplane_managed_resource_exists{job="provider-neutron"} - crossplane_managed_resource_ready{job="provider-neutron"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Not Ready: {{ $value }} of {{ $labels.gvk }}."
          description: Find them with `kubectl get managed -A`.

      - alert: NeutronResourcesNotSynced
        expr: max by (gvk) (crossplane_managed_resource_exists{job="provider-neutron"} - crossplane_managed_resource_synced{job="provider-neutron"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Failing or paused: {{ $value }} of {{ $labels.gvk }}."
          description: Find them with `kubectl get managed -A`.

      # In these states a resource can be Ready and Synced, so the two alerts above miss it.
      - alert: NeutronResourcesDiffer
        expr: max by (kind, namespace, reason) (provider_neutron_resources_unapplied{job="provider-neutron", reason=~"Drifted|WaitingForReference"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.reason }}: {{ $value }} of {{ $labels.kind }} in {{ $labels.namespace }}."
          description: Neutron does not hold what the spec asks for. The message of SubResourcesReady says what differs.

      - alert: NeutronDriftRecurring
        expr: sum by (kind) (increase(provider_neutron_drift_mended_total{job="provider-neutron"}[1h])) > 3
        labels: {severity: warning}
        annotations:
          summary: "Something else keeps editing what {{ $labels.kind }} objects manage."
          description: "`kubectl get events -A --field-selector reason=DriftMended` lists what was undone."

      - alert: NeutronRequestsFailing
        expr: |
          sum by (service) (rate(provider_neutron_request_duration_seconds_count{job="provider-neutron", code=~"5..|none"}[5m]))
            / sum by (service) (rate(provider_neutron_request_duration_seconds_count{job="provider-neutron"}[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over a tenth of the requests to {{ $labels.service }} get a server error or no answer."
          description: Rules stay as they are, so edits and revocations wait.

      - alert: NeutronProviderDown
        # Only a replica that works counts resources, with or without an election.
        expr: absent(crossplane_managed_resource_exists{job="provider-neutron"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of provider-neutron is at work, or Prometheus cannot scrape it.
          description: No edit is applied and no drift is corrected. The provider's other alerts cannot fire.

  - name: function-network-policy
    rules:
      - alert: NetworkPolicyInvalid
        # Crossplane runs the function each minute for every policy.
        expr: sum by (reason) (rate(function_network_policy_runs_total{job="function-network-policy", reason=~"InvalidPolicy|InvalidComposition|EditNotOrdered|Fatal"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.reason }}: a policy takes no edit, not even a revocation."
          description: Find it with `kubectl get composite -A`, and read its PolicyApplied and Synced conditions.

      - alert: NetworkPolicyFunctionDown
        expr: absent(function_network_policy_runs_total{job="function-network-policy"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of function-network-policy runs, or Prometheus cannot scrape it.
          description: Edits of policies do not reach their groups, and claims still show Ready.
