clouds:
  openstack:
    auth:
      auth_url: https://cloud.example.org/identity/v3/
      application_credential_id: "21dced0fd20347869b93710d2b98aae0"
      application_credential_secret: "s3cr3t-_Value"
    region_name: "RegionOne"
    interface: "internal"
    identity_api_version: 3
    auth_type: "v3applicationcredential"
