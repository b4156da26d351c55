# The clouds.yaml that Horizon offers with an application credential. Fill in
# yours, or create the Secret from the file:
#   kubectl create secret generic openstack --from-file=clouds.yaml
apiVersion: v1
kind: Secret
metadata:
  name: openstack
  namespace: default
stringData:
  clouds.yaml: |
    clouds:
      openstack:
        auth_type: v3applicationcredential
        auth:
          auth_url: https://keystone.example.org:5000/v3
          application_credential_id: REPLACE-ME
          application_credential_secret: REPLACE-ME
        region_name: RegionOne
