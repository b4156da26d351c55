# Laid out as Horizon's download is: comments first, then one cloud.
# The password is not in the download, and was added under auth.

clouds:
  openstack:
    auth:

      auth_url: https://keystone.example.org:5000
      username: "ana"
      password: "correct horse"
      project_id: 0123456789abcdef0123456789abcdef
      project_name: "shop"
      user_domain_name: "Staff"

    regions:

    - RegionOne

    interface: "public"
    identity_api_version: 3
