# What Neutron holds, by collection, and by the name that probes.yaml uses.
address-groups:
  remainder:
    {id: 1c6e0f85-9a3b-4d72-b8f4-5d2a7e9c0b36, name: "xp:unblocked 192.0.2.0/24 old-tenant 1257a11a-7100-4000-8000-000000000000", addresses: [192.0.2.0/26, 192.0.2.128/25]}
security-groups:
  carved:
    {id: 4e8a1c73-0b5d-4f29-a6e1-9c3d7b2f5a60, name: carved}
  remainders:
    {id: b72f9d04-6c1e-4a83-95b7-2e0a8d4c6f19, name: remainders}
security-group-rules:
  piece:
    {id: 8d3b5a21-7e94-4c06-a1f8-3b6c0e7d2f45, security_group_id: 4e8a1c73-0b5d-4f29-a6e1-9c3d7b2f5a60, direction: ingress, protocol: tcp,
     port_range_min: 22, port_range_max: 22, remote_ip_prefix: 192.0.2.0/25, description: "by hand [xp:(unblocked)]"}
