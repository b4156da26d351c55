# Argo CD's health checks. This is a patch, since applying it could drop your other settings:
#   kubectl -n argocd patch configmap argocd-cm --type merge --patch-file argocd-health.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.policy.neutron.m.crossplane.io_CloudNetworkPolicy: &policy |
    local now = {}
    for _, c in ipairs((obj.status or {}).conditions or {}) do now[c.type] = c end
    -- On a composite the function's conditions have no generation. They are written with this one.
    local synced = now.Synced or {}
    if synced.observedGeneration ~= obj.metadata.generation then return {status = "Progressing", message = "Waiting for Crossplane"} end
    if synced.reason == "ReconcilePaused" then return {status = "Suspended", message = synced.message} end
    for _, name in ipairs({"PolicyValid", "PolicyApplied", "PolicyEnforced", "Synced"}) do
      local c = now[name] or {}
      if c.status == "False" and c.reason ~= "Applying" then return {status = "Degraded", message = c.message} end
    end
    for _, name in ipairs({"PolicyApplied", "PolicyEnforced", "Ready", "Synced"}) do
      local c = now[name] or {}
      if c.status ~= "True" then return {status = "Progressing", message = c.message or "Waiting for Crossplane"} end
    end
    -- A claim's conditions take its new generation before the edit has been looked at.
    local revision = (obj.metadata.annotations or {})["policy.neutron.m.crossplane.io/revision"] or ""
    if revision ~= "" and revision ~= obj.status.appliedRevision then
      return {status = "Progressing", message = "Waiting for revision " .. revision}
    end
    return {status = "Healthy", message = now.PolicyApplied.message}
  resource.customizations.health.policy.neutron.crossplane.io_CloudNetworkPolicyClaim: *policy
  resource.customizations.health.policy.neutron.crossplane.io_XCloudNetworkPolicy: *policy

  resource.customizations.health.neutron.m.crossplane.io_SecurityGroup: &managed |
    local now = {}
    for _, c in ipairs((obj.status or {}).conditions or {}) do
      if c.observedGeneration == obj.metadata.generation then now[c.type] = c end
    end
    local synced = now.Synced or {}
    if synced.reason == "ReconcilePaused" then return {status = "Suspended", message = synced.message} end
    -- Ready stays True through an edit, so this condition decides.
    local parts = now.SubResourcesReady or {}
    if parts.status ~= nil and parts.status ~= "True" and parts.reason ~= "Applying" and parts.reason ~= "WaitingForReference" then
      return {status = "Degraded", message = parts.reason .. ": " .. (parts.message or "")}
    end
    if synced.status == "False" then return {status = "Degraded", message = synced.message} end
    if parts.status == "True" and synced.status == "True" and (now.Ready or {}).status == "True" and (now.Progressing or {}).status == "False" then
      return {status = "Healthy", message = parts.message}
    end
    return {status = "Progressing", message = parts.message or "Waiting for the provider"}
  resource.customizations.health.neutron.m.crossplane.io_SecurityGroupRule: *managed
  resource.customizations.health.neutron.m.crossplane.io_PortAttachment: *managed
  resource.customizations.health.neutron.m.crossplane.io_AddressGroup: *managed
  resource.customizations.health.neutron.m.crossplane.io_RBACPolicy: *managed
  resource.customizations.health.neutron.m.crossplane.io_SecurityGroupLog: *managed

  resource.customizations.health.neutron.m.crossplane.io_ProviderConfig: &config |
    for _, c in ipairs((obj.status or {}).conditions or {}) do
      if c.type == "Ready" and c.observedGeneration == obj.metadata.generation then
        return {status = c.status == "True" and "Healthy" or "Degraded", message = c.message}
      end
    end
    return {status = "Progressing", message = "Waiting for the provider to log in"}
  resource.customizations.health.neutron.m.crossplane.io_ClusterProviderConfig: *config

  resource.customizations.health.neutron.m.crossplane.io_ClusterGuardrails: |
    for _, c in ipairs((obj.status or {}).conditions or {}) do
      if c.type == "Enforced" and c.observedGeneration == obj.metadata.generation and c.reason ~= "Applying" and c.reason ~= "PolicyNotUpdated" then
        return {status = c.status == "True" and "Healthy" or "Degraded", message = c.message}
      end
    end
    return {status = "Progressing", message = "Waiting for the guardrails to reach every group"}
