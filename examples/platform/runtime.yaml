# Two replicas each of the provider and the function, with probes, on different nodes.
# They meet the Pod Security Standard "restricted", which Crossplane's defaults do not.
# Apply it, and point each package at its config: see docs/guides/operations.md.
apiVersion: pkg.crossplane.io/v1beta1
kind: DeploymentRuntimeConfig
metadata:
  name: provider-neutron
spec:
  deploymentTemplate:
    spec:
      replicas: 2
      selector: {}
      template:
        metadata:
          labels: {app.kubernetes.io/name: provider-neutron}
        spec:
          topologySpreadConstraints:
            - topologyKey: kubernetes.io/hostname
              maxSkew: 1
              whenUnsatisfiable: ScheduleAnyway
              labelSelector: {matchLabels: {app.kubernetes.io/name: provider-neutron}}
          containers:
            - name: package-runtime
              env:
                - {name: POLL_INTERVAL, value: 1m}
                # A restarted container then takes its own lease back at once.
                - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
              # For 2,000 groups of 20 rules, or the largest policy: docs/reference/performance.md has the formula.
              # A CPU limit would slow a start, which can use a whole core.
              resources:
                requests: {cpu: 100m, memory: 160Mi}
                limits: {memory: 512Mi}
              livenessProbe: {httpGet: {path: /healthz, port: 8081}, timeoutSeconds: 5}
              readinessProbe: {httpGet: {path: /readyz, port: 8081}, timeoutSeconds: 5}
              securityContext:
                runAsNonRoot: true
                runAsUser: 2000
                runAsGroup: 2000
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
                seccompProfile: {type: RuntimeDefault}
---
apiVersion: pkg.crossplane.io/v1beta1
kind: DeploymentRuntimeConfig
metadata:
  name: function-network-policy
spec:
  deploymentTemplate:
    spec:
      replicas: 2
      selector: {}
      template:
        metadata:
          labels: {app.kubernetes.io/name: function-network-policy}
        spec:
          topologySpreadConstraints:
            - topologyKey: kubernetes.io/hostname
              maxSkew: 1
              whenUnsatisfiable: ScheduleAnyway
              labelSelector: {matchLabels: {app.kubernetes.io/name: function-network-policy}}
          containers:
            - name: package-runtime
              # The limit leaves room for large policies, whose requests reach 32 MiB.
              resources:
                requests: {cpu: 100m, memory: 64Mi}
                limits: {memory: 1Gi}
              livenessProbe: {httpGet: {path: /healthz, port: 8081}, timeoutSeconds: 5}
              readinessProbe: {httpGet: {path: /readyz, port: 8081}, timeoutSeconds: 5}
              securityContext:
                runAsNonRoot: true
                runAsUser: 2000
                runAsGroup: 2000
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
                seccompProfile: {type: RuntimeDefault}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: provider-neutron
  namespace: crossplane-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector: {matchLabels: {app.kubernetes.io/name: provider-neutron}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: function-network-policy
  namespace: crossplane-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector: {matchLabels: {app.kubernetes.io/name: function-network-policy}}
