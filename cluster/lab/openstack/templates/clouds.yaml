clouds:
{{- range .Accounts}}
  {{.}}:
    region_name: {{$.Region}}
    identity_api_version: 3
    auth:
      auth_url: {{$.AuthURL}}
      username: {{.}}
      password: {{$.Password .}}
      project_name: {{.}}
      user_domain_name: Default
      project_domain_name: Default
{{- end}}
