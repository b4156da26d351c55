---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: providerconfigs.neutron.m.crossplane.io
spec:
  group: neutron.m.crossplane.io
  names:
    categories:
    - crossplane
    - provider
    - neutron
    kind: ProviderConfig
    listKind: ProviderConfigList
    plural: providerconfigs
    singular: providerconfig
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: READY
      type: string
    - jsonPath: .status.projectName
      name: PROJECT
      type: string
    - jsonPath: .status.users
      name: USERS
      type: integer
    - jsonPath: .spec.credentials.secretRef.name
      name: SECRET
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    - jsonPath: .status.endpoint
      name: ENDPOINT
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].message
      name: MESSAGE
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A ProviderConfig is a login to an OpenStack project, for the
          resources of its own namespace.
        properties:
          apiVersion:
            description: 'APIVersion defines the versioned schema of this representation
              of an object. Servers should convert recognized schemas to the latest
              internal value, and may reject unrecognized values. More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources'
            type: string
          kind:
            description: 'Kind is a string value representing the REST resource this
              object represents. Servers may infer this from the endpoint the client
              submits requests to. Cannot be updated. In CamelCase. More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds'
            type: string
          metadata:
            type: object
          spec:
            description: Spec says how to log in.
            properties:
              addressGroupsEnforced:
                description: AddressGroupsEnforced says that this cloud's backend
                  enforces a rule whose remote is an address group. Such rules are
                  rejected unless it is true, because OVN before Neutron 24.2 or 25.2
                  accepts them and then lets every source in.
                type: boolean
              caBundleKey:
                description: CABundleKey is the key of the same Secret that holds
                  the PEM certificates to trust, in place of the system's.
                maxLength: 253
                type: string
              cloud:
                description: Cloud is the entry of clouds.yaml to use. It may be left
                  out when there is one.
                maxLength: 255
                type: string
              credentials:
                description: Credentials says where clouds.yaml is.
                properties:
                  secretRef:
                    description: SecretRef is the Secret and the key that holds clouds.yaml.
                    properties:
                      key:
                        description: Key of the Secret that holds clouds.yaml.
                        type: string
                      name:
                        description: Name of the secret.
                        type: string
                    required:
                    - key
                    - name
                    type: object
                    x-kubernetes-validations:
                    - message: write the Secret's name and the key that holds clouds.yaml
                      rule: size(self.name) > 0 && size(self.key) > 0
                  source:
                    default: Secret
                    description: Source is Secret.
                    enum:
                    - Secret
                    type: string
                required:
                - secretRef
                type: object
              reconciliationPolicy:
                description: ReconciliationPolicy sets the back-off between retries
                  for each resource that uses this config and has no policy of its
                  own.
                properties:
                  exponentialFailureRateLimiter:
                    description: ExponentialFailureRateLimiter doubles the wait after
                      each failure, from baseDelay (1s at least) to maxDelay (60s
                      at least).
                    properties:
                      baseDelay:
                        description: BaseDelay is the initial delay between retries.
                        type: string
                        x-kubernetes-validations:
                        - message: baseDelay must be at least 1s
                          rule: duration(self) >= duration('1s')
                      maxDelay:
                        description: MaxDelay is the maximum delay between retries.
                        type: string
                        x-kubernetes-validations:
                        - message: maxDelay must be at least 60s
                          rule: duration(self) >= duration('60s')
                    type: object
                    x-kubernetes-validations:
                    - message: maxDelay must be greater than or equal to baseDelay
                      rule: '!has(self.maxDelay) || !has(self.baseDelay) || duration(self.maxDelay)
                        >= duration(self.baseDelay)'
                type: object
              region:
                description: Region is the region to use, in place of the one in clouds.yaml.
                maxLength: 255
                type: string
              takeOverFrom:
                description: TakeOverFrom lists the installations whose groups this
                  cluster's policies may take over, as after a restore into a new
                  cluster. The other cluster then stops writing to them. A list that
                  has this cluster's own installation takes nothing.
                items:
                  maxLength: 64
                  type: string
                maxItems: 16
                type: array
                x-kubernetes-list-type: set
            required:
            - credentials
            type: object
          status:
            description: Status says whether that works.
            properties:
              conditions:
                description: Conditions of the resource.
                items:
                  description: A Condition that may apply to a resource.
                  properties:
                    lastTransitionTime:
                      description: LastTransitionTime is the last time this condition
                        transitioned from one status to another.
                      format: date-time
                      type: string
                    message:
                      description: A Message containing details about this condition's
                        last transition from one status to another, if any.
                      type: string
                    observedGeneration:
                      description: ObservedGeneration is the metadata.generation that
                        the condition describes.
                      format: int64
                      type: integer
                    reason:
                      description: A Reason for this condition's last transition from
                        one status to another.
                      type: string
                    status:
                      description: Status of this condition; is it currently True,
                        False, or Unknown?
                      type: string
                    type:
                      description: Type of this condition. At most one of each condition
                        type may apply to a resource at any point in time.
                      type: string
                  required:
                  - lastTransitionTime
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              endpoint:
                description: Endpoint is the Neutron URL in use.
                type: string
              installation:
                description: Installation is how the groups of this cluster's policies
                  are known in Neutron.
                type: string
              missingFeatures:
                description: MissingFeatures lists what the cloud lacks, of Tags,
                  StatelessGroups, AddressGroups and Logging.
                items:
                  description: A Feature is something that only some clouds have.
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              projectID:
                description: ProjectID is the id of the project that the credentials
                  are for.
                type: string
              projectName:
                description: ProjectName is the name of that project.
                type: string
              users:
                description: Users of this provider configuration.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
