---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: securitygrouplogs.neutron.m.crossplane.io
spec:
  group: neutron.m.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    - neutron
    kind: SecurityGroupLog
    listKind: SecurityGroupLogList
    plural: securitygrouplogs
    shortNames:
    - nsgl
    singular: securitygrouplog
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Synced')].status
      name: SYNCED
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: READY
      type: string
    - jsonPath: .status.conditions[?(@.type=='SubResourcesReady')].reason
      name: STATE
      type: string
    - jsonPath: .status.atProvider.event
      name: EVENT
      type: string
    - jsonPath: .status.atProvider.securityGroupID
      name: GROUP
      type: string
    - jsonPath: .metadata.annotations.crossplane\.io/external-name
      name: EXTERNAL-NAME
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    - jsonPath: .status.atProvider.enabled
      name: ENABLED
      priority: 1
      type: boolean
    - jsonPath: .status.conditions[?(@.type=='SubResourcesReady')].message
      name: MESSAGE
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A SecurityGroupLog has Neutron log the packets that a group accepts
          or drops. Its external name is Neutron's id.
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
            description: Spec is the wanted state.
            properties:
              forProvider:
                description: ForProvider is the wanted state.
                properties:
                  description:
                    description: Description of the log.
                    maxLength: 255
                    type: string
                  enabled:
                    description: Enabled is true, the default, to log, and false to
                      pause the log.
                    type: boolean
                  event:
                    description: Event is Accept, Drop or All, the default. Neutron
                      cannot edit it, so a change makes a new log and then deletes
                      the old. On OVN before Neutron 29, the cloud's first log of
                      drops gets those of every group, and no other gets any.
                    enum:
                    - Accept
                    - Drop
                    - All
                    type: string
                  import:
                    description: Import adopts an existing log instead of creating
                      one, by id or by name.
                    properties:
                      id:
                        description: ID of the resource.
                        maxLength: 64
                        type: string
                        x-kubernetes-validations:
                        - message: write Neutron's id, a UUID, and not a name
                          rule: self.matches('^[0-9a-fA-F-]{36}$')
                      name:
                        description: Name of the resource, in its exact case.
                        maxLength: 255
                        minLength: 1
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: import takes exactly one of id and name
                      rule: has(self.id) != has(self.name)
                  name:
                    description: Name of the log in Neutron. It defaults to metadata.name.
                    maxLength: 255
                    type: string
                  projectID:
                    description: ProjectID is the project that owns the log, for credentials
                      that may act in others. It defaults to the credentials' project,
                      and cannot change.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: write the project's id, which has only letters, digits,
                        hyphens and underscores
                      rule: self.matches('^[A-Za-z0-9_-]+$')
                  securityGroupID:
                    description: SecurityGroupID is the Neutron id of the group to
                      log.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: write Neutron's id, a UUID, and not a name
                      rule: self.matches('^[0-9a-fA-F-]{36}$')
                  securityGroupRef:
                    description: SecurityGroupRef names the SecurityGroup to log.
                      Set this or securityGroupID.
                    properties:
                      name:
                        description: Name of the object.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                type: object
                x-kubernetes-validations:
                - message: name the group to log with exactly one of securityGroupRef
                    and securityGroupID
                  rule: has(self.securityGroupRef) != has(self.securityGroupID)
                - fieldPath: .projectID
                  message: 'projectID cannot change: create another SecurityGroupLog'
                  rule: has(self.projectID) == has(oldSelf.projectID) && (!has(self.projectID)
                    || self.projectID == oldSelf.projectID)
              managementPolicies:
                default:
                - '*'
                description: 'ManagementPolicies are what the provider may do in Neutron:
                  "*" alone, or Observe with any of the others. [Observe] changes
                  nothing, and a list without Delete leaves the resource behind.'
                items:
                  description: A ManagementAction represents an action that the Crossplane
                    controllers can take on an external resource.
                  enum:
                  - Observe
                  - Create
                  - Update
                  - Delete
                  - LateInitialize
                  - '*'
                  type: string
                type: array
              providerConfigRef:
                default:
                  kind: ClusterProviderConfig
                  name: default
                description: ProviderConfigRef names the login, and so the cloud and
                  the project.
                properties:
                  kind:
                    description: Kind is ProviderConfig, for one in the same namespace,
                      or ClusterProviderConfig.
                    type: string
                  name:
                    description: Name of the config.
                    type: string
                required:
                - kind
                - name
                type: object
              reconciliationPolicy:
                description: ReconciliationPolicy sets the back-off between retries,
                  in place of the config's.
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
              writeConnectionSecretToRef:
                description: 'WriteConnectionSecretToRef is of no use here: this kind
                  has no connection details.'
                properties:
                  name:
                    description: Name of the secret.
                    type: string
                required:
                - name
                type: object
            required:
            - forProvider
            type: object
          status:
            description: Status is the observed state.
            properties:
              atProvider:
                description: AtProvider is what was last read from Neutron.
                properties:
                  description:
                    description: Description of the log.
                    type: string
                  enabled:
                    description: Enabled is whether packets are logged.
                    type: boolean
                  event:
                    description: Event is ACCEPT, DROP or ALL.
                    type: string
                  id:
                    description: ID of the log.
                    type: string
                  name:
                    description: Name of the log.
                    type: string
                  projectID:
                    description: ProjectID is the project that owns it.
                    type: string
                  securityGroupID:
                    description: SecurityGroupID is the group that is logged.
                    type: string
                type: object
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
              lastHandledReconcileAt:
                description: LastHandledReconcileAt repeats the annotation crossplane.io/reconcile-requested-at
                  once that pass has run.
                type: string
              observedGeneration:
                description: ObservedGeneration is the metadata.generation that the
                  status describes.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec.forProvider.import
          message: 'import cannot be added or changed once the object has an id, though
            it can be removed: create another SecurityGroupLog to adopt another'
          rule: '!has(self.spec.forProvider.__import__) || !oldSelf.?status.?atProvider.?id.hasValue()
            || has(oldSelf.spec.forProvider.__import__) && self.spec.forProvider.__import__
            == oldSelf.spec.forProvider.__import__'
    served: true
    storage: true
    subresources:
      status: {}
