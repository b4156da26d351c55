# For `promtool test rules`. Each test has series that must fire and series that must not.
rule_files: [../alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a port stays open through a takeover, and another is closed at once
    interval: 1m
    input_series:
      - series: provider_neutron_policy_enforced{job="provider-neutron", instance="a", namespace="team", policy="shop", attachment="shop-ports"}
        values: 0x3 stale
      - series: provider_neutron_policy_enforced{job="provider-neutron", instance="b", namespace="team", policy="shop", attachment="shop-ports"}
        values: _x5 0x5 1x5
      - series: provider_neutron_policy_enforced{job="provider-neutron", instance="a", namespace="team", policy="fixed", attachment="fixed-ports"}
        values: 0 0 1x13
    alert_rule_test:
      - {alertname: NetworkPolicyNotEnforced, eval_time: 4m, exp_alerts: []}
      - alertname: NetworkPolicyNotEnforced
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: team, policy: shop}
            exp_annotations:
              summary: Policy team/shop does not hold on its ports.
              description: The message of its PolicyEnforced condition names the port, the group, the rule and the way out.
      - {alertname: NetworkPolicyNotEnforced, eval_time: 14m, exp_alerts: []}

  - name: guardrails keep a gap through a takeover, and others only take a minute to apply
    interval: 1m
    input_series:
      - series: provider_neutron_guardrails_enforced{job="provider-neutron", instance="a", name="incident"}
        values: 0x3 stale
      - series: provider_neutron_guardrails_enforced{job="provider-neutron", instance="b", name="incident"}
        values: _x5 0x5 1x5
      - series: provider_neutron_guardrails_enforced{job="provider-neutron", instance="a", name="edited"}
        values: 0 0 1x13
    alert_rule_test:
      - {alertname: GuardrailsNotEnforced, eval_time: 4m, exp_alerts: []}
      - alertname: GuardrailsNotEnforced
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, name: incident}
            exp_annotations:
              summary: ClusterGuardrails incident is not in force everywhere.
              description: Its Enforced condition and status.gaps say where not, and why.
      - {alertname: GuardrailsNotEnforced, eval_time: 14m, exp_alerts: []}

  - name: a revocation stays blocked through a takeover, and a hand-over passes
    interval: 1m
    input_series:
      - series: provider_neutron_revocations_blocked{job="provider-neutron", instance="a", kind="SecurityGroup", namespace="shop", name="web"}
        values: 2x3 stale
      - series: provider_neutron_revocations_blocked{job="provider-neutron", instance="b", kind="SecurityGroup", namespace="shop", name="web"}
        values: _x5 2x5 stale
      - series: provider_neutron_revocations_blocked{job="provider-neutron", instance="a", kind="SecurityGroup", namespace="shop", name="renamed"}
        values: 1 1 stale
    alert_rule_test:
      - {alertname: NeutronRevocationBlocked, eval_time: 4m, exp_alerts: []}
      - alertname: NeutronRevocationBlocked
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, kind: SecurityGroup, namespace: shop, name: web}
            exp_annotations:
              summary: SecurityGroup shop/web still allows traffic that was revoked.
              description: The message of its SubResourcesReady condition names the rule and what holds it back.
      - {alertname: NeutronRevocationBlocked, eval_time: 13m, exp_alerts: []}

  - name: resources stay not Ready or not Synced, and others recover or are another provider's
    interval: 1m
    input_series:
      - {series: 'crossplane_managed_resource_exists{job="provider-neutron", gvk="A"}', values: 5x20}
      - {series: 'crossplane_managed_resource_ready{job="provider-neutron", gvk="A"}', values: 3x20}
      - {series: 'crossplane_managed_resource_synced{job="provider-neutron", gvk="A"}', values: 4x9 5x10}
      - {series: 'crossplane_managed_resource_exists{job="provider-neutron", gvk="B"}', values: 5x20}
      - {series: 'crossplane_managed_resource_ready{job="provider-neutron", gvk="B"}', values: 4x9 5x10}
      - {series: 'crossplane_managed_resource_synced{job="provider-neutron", gvk="B"}', values: 4x20}
      - {series: 'crossplane_managed_resource_exists{job="other", gvk="C"}', values: 5x20}
      - {series: 'crossplane_managed_resource_ready{job="other", gvk="C"}', values: 0x20}
      - {series: 'crossplane_managed_resource_synced{job="other", gvk="C"}', values: 0x20}
    alert_rule_test:
      - {alertname: NeutronResourcesNotReady, eval_time: 14m, exp_alerts: []}
      - {alertname: NeutronResourcesNotSynced, eval_time: 14m, exp_alerts: []}
      - alertname: NeutronResourcesNotReady
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, gvk: A}
            exp_annotations: {summary: "Not Ready: 2 of A.", description: Find them with `kubectl get managed -A`.}
      - alertname: NeutronResourcesNotSynced
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, gvk: B}
            exp_annotations: {summary: "Failing or paused: 1 of B.", description: Find them with `kubectl get managed -A`.}

  - name: drift may not be corrected, and a namespace is busy
    interval: 1m
    input_series:
      - {series: 'provider_neutron_resources_unapplied{job="provider-neutron", kind="SecurityGroup", namespace="shop", reason="Drifted"}', values: 1x20}
      - {series: 'provider_neutron_resources_unapplied{job="provider-neutron", kind="SecurityGroup", namespace="busy", reason="Applying"}', values: 9x20}
    alert_rule_test:
      - {alertname: NeutronResourcesDiffer, eval_time: 14m, exp_alerts: []}
      - alertname: NeutronResourcesDiffer
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, kind: SecurityGroup, namespace: shop, reason: Drifted}
            exp_annotations:
              summary: "Drifted: 1 of SecurityGroup in shop."
              description: Neutron does not hold what the spec asks for. The message of SubResourcesReady says what differs.

  - name: drift comes back for a while, and drift comes once
    interval: 1m
    input_series:
      - {series: 'provider_neutron_drift_mended_total{job="provider-neutron", kind="SecurityGroup"}', values: 0x60 1+1x5 6x70}
      - {series: 'provider_neutron_drift_mended_total{job="provider-neutron", kind="PortAttachment"}', values: 0x60 1x76}
    alert_rule_test:
      - alertname: NeutronDriftRecurring
        eval_time: 70m
        exp_alerts:
          - exp_labels: {severity: warning, kind: SecurityGroup}
            exp_annotations:
              summary: Something else keeps editing what SecurityGroup objects manage.
              description: "`kubectl get events -A --field-selector reason=DriftMended` lists what was undone."
      - {alertname: NeutronDriftRecurring, eval_time: 130m, exp_alerts: []}

  - name: Neutron fails often, and Keystone refuses logins and seldom fails
    interval: 1m
    input_series:
      - {series: 'provider_neutron_request_duration_seconds_count{job="provider-neutron", service="neutron", code="200"}', values: 0+86x20}
      - {series: 'provider_neutron_request_duration_seconds_count{job="provider-neutron", service="neutron", code="503"}', values: 0+7x20}
      - {series: 'provider_neutron_request_duration_seconds_count{job="provider-neutron", service="neutron", code="none"}', values: 0+7x20}
      - {series: 'provider_neutron_request_duration_seconds_count{job="provider-neutron", service="keystone", code="401"}', values: 0+95x20}
      - {series: 'provider_neutron_request_duration_seconds_count{job="provider-neutron", service="keystone", code="500"}', values: 0+5x20}
    alert_rule_test:
      - {alertname: NeutronRequestsFailing, eval_time: 9m, exp_alerts: []}
      - alertname: NeutronRequestsFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, service: neutron}
            exp_annotations:
              summary: Over a tenth of the requests to neutron get a server error or no answer.
              description: Rules stay as they are, so edits and revocations wait.

  - name: both programs restart, and later stay down
    interval: 1m
    input_series:
      - {series: 'crossplane_managed_resource_exists{job="provider-neutron", gvk="A"}', values: 0x4 stale _ 0x4 stale}
      - {series: 'crossplane_managed_resource_exists{job="other", gvk="C"}', values: 1x20}
      - {series: 'function_network_policy_runs_total{job="function-network-policy", reason="Applied"}', values: 0x4 stale _ 0x4 stale}
    alert_rule_test:
      - {alertname: NeutronProviderDown, eval_time: 6m, exp_alerts: []}
      - {alertname: NetworkPolicyFunctionDown, eval_time: 6m, exp_alerts: []}
      - alertname: NeutronProviderDown
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: critical, job: provider-neutron}
            exp_annotations:
              summary: No replica of provider-neutron is at work, or Prometheus cannot scrape it.
              description: No edit is applied and no drift is corrected. The provider's other alerts cannot fire.
      - alertname: NetworkPolicyFunctionDown
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: critical, job: function-network-policy}
            exp_annotations:
              summary: No replica of function-network-policy runs, or Prometheus cannot scrape it.
              description: Edits of policies do not reach their groups, and claims still show Ready.

  - name: a policy stays invalid, and a Composition is soon fixed
    interval: 1m
    input_series:
      - {series: 'function_network_policy_runs_total{job="function-network-policy", reason="Applied"}', values: 0+9x30}
      - {series: 'function_network_policy_runs_total{job="function-network-policy", reason="InvalidPolicy"}', values: 0+1x20 20x10}
      - {series: 'function_network_policy_runs_total{job="function-network-policy", reason="InvalidComposition"}', values: 0+1x5 5x25}
    alert_rule_test:
      - {alertname: NetworkPolicyInvalid, eval_time: 14m, exp_alerts: []}
      - alertname: NetworkPolicyInvalid
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, reason: InvalidPolicy}
            exp_annotations:
              summary: "InvalidPolicy: a policy takes no edit, not even a revocation."
              description: Find it with `kubectl get composite -A`, and read its PolicyApplied and Synced conditions.
      - {alertname: NetworkPolicyInvalid, eval_time: 28m, exp_alerts: []}
