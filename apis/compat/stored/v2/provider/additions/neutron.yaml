# What Neutron holds, by collection, and by the name that probes.yaml uses.
security-groups:
  confirmed:
    {id: 3d0c5a52-6f0e-4a0b-8d6e-7c1f0b9a2e41, name: confirmed}
  moved:
    {id: 91b7e6c4-2a58-4f37-b0c9-5e4d8a1f6b73, name: moved}
  twins:
    {id: c84f2d19-7b63-4e05-9a2d-1f6e3b8c5d07, name: twins}
security-group-rules:
  survivor:
    {id: 0b6d3e92-51c7-4f8a-9e13-6a2d7c4b0f58, security_group_id: c84f2d19-7b63-4e05-9a2d-1f6e3b8c5d07, direction: ingress, protocol: tcp,
     port_range_min: 22, port_range_max: 22, remote_ip_prefix: 192.0.2.0/24}
rbac-policies:
  share:
    {id: 68e0a7b5-3f14-4c92-8b5d-0a7c2e9f4d36, object_type: security_group, object_id: c84f2d19-7b63-4e05-9a2d-1f6e3b8c5d07,
     action: access_as_shared, target_tenant: 5ca1ab1e5ca1ab1e5ca1ab1e5ca1ab1e}
