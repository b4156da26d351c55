---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: portattachments.neutron.m.crossplane.io
spec:
  group: neutron.m.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    - neutron
    kind: PortAttachment
    listKind: PortAttachmentList
    plural: portattachments
    shortNames:
    - npa
    singular: portattachment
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
    - jsonPath: .spec.forProvider.mode
      name: MODE
      type: string
    - jsonPath: .status.atProvider.portCount
      name: PORTS
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    - jsonPath: .status.conditions[?(@.type=='SubResourcesReady')].message
      name: MESSAGE
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A PortAttachment puts security groups on ports, with one write
          for each port. It is known by its content, so it has no external name.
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
                default: {}
                description: ForProvider is the wanted state.
                properties:
                  mode:
                    description: Mode is Additive, the default, which leaves a port's
                      other groups on it, or Exclusive, which takes them off and gives
                      them back on deletion.
                    enum:
                    - Additive
                    - Exclusive
                    type: string
                  projectID:
                    description: ProjectID is the project that owns the ports, for
                      credentials that may act in others. It defaults to the credentials'
                      project, and cannot change.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: write the project's id, which has only letters, digits,
                        hyphens and underscores
                      rule: self.matches('^[A-Za-z0-9_-]+$')
                  targets:
                    description: Targets say which ports carry which groups. Each
                      needs groups and ports, and selects the ports that any of its
                      fields names. A port that several select carries the groups
                      of all.
                    items:
                      description: An AttachmentTarget is some groups and the ports
                        that carry them.
                      properties:
                        groupIDs:
                          description: GroupIDs are Neutron security groups.
                          items:
                            description: An ID is the UUID of something in Neutron.
                            maxLength: 64
                            type: string
                            x-kubernetes-validations:
                            - message: write Neutron's id, a UUID, and not a name
                              rule: self.matches('^[0-9a-fA-F-]{36}$')
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: atomic
                          x-kubernetes-validations:
                          - message: 'an empty list selects nothing: list something,
                              or leave groupIDs out'
                            rule: size(self) > 0
                        groupRefs:
                          description: GroupRefs are SecurityGroups of the same namespace.
                            Each goes on a port only once it is Ready.
                          items:
                            description: A Reference names an object in the same namespace.
                            properties:
                              name:
                                description: Name of the object.
                                maxLength: 253
                                minLength: 1
                                type: string
                            required:
                            - name
                            type: object
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: atomic
                          x-kubernetes-validations:
                          - message: 'an empty list selects nothing: list something,
                              or leave groupRefs out'
                            rule: size(self) > 0
                        name:
                          description: Name identifies the target in the status and
                            in messages.
                          maxLength: 63
                          type: string
                          x-kubernetes-validations:
                          - message: write a name of letters, digits, dots, hyphens
                              and underscores that starts with a letter or a digit
                            rule: self.matches('^[A-Za-z0-9][A-Za-z0-9._-]*$')
                        portIDs:
                          description: PortIDs selects ports by id.
                          items:
                            description: An ID is the UUID of something in Neutron.
                            maxLength: 64
                            type: string
                            x-kubernetes-validations:
                            - message: write Neutron's id, a UUID, and not a name
                              rule: self.matches('^[0-9a-fA-F-]{36}$')
                          maxItems: 256
                          type: array
                          x-kubernetes-list-type: atomic
                          x-kubernetes-validations:
                          - message: 'an empty list selects nothing: list something,
                              or leave portIDs out'
                            rule: size(self) > 0
                        portTags:
                          description: PortTags selects the ports that have all of
                            these tags, in their exact case.
                          items:
                            description: A Tag is a Neutron tag.
                            maxLength: 255
                            minLength: 1
                            type: string
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: atomic
                          x-kubernetes-validations:
                          - message: 'an empty list selects nothing: list something,
                              or leave portTags out'
                            rule: size(self) > 0
                        serverIDs:
                          description: ServerIDs selects every port of these servers.
                          items:
                            description: An ID is the UUID of something in Neutron.
                            maxLength: 64
                            type: string
                            x-kubernetes-validations:
                            - message: write Neutron's id, a UUID, and not a name
                              rule: self.matches('^[0-9a-fA-F-]{36}$')
                          maxItems: 256
                          type: array
                          x-kubernetes-list-type: atomic
                          x-kubernetes-validations:
                          - message: 'an empty list selects nothing: list something,
                              or leave serverIDs out'
                            rule: size(self) > 0
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: 'a target needs groups: set groupRefs or groupIDs'
                        rule: has(self.groupRefs) || has(self.groupIDs)
                      - message: 'a target needs ports: set portIDs, serverIDs or
                          portTags'
                        rule: has(self.portIDs) || has(self.serverIDs) || has(self.portTags)
                    maxItems: 256
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                type: object
                x-kubernetes-validations:
                - fieldPath: .projectID
                  message: 'projectID cannot change: create another PortAttachment'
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
                  portCount:
                    description: PortCount is the number of ports that the targets
                      select.
                    type: integer
                  targets:
                    description: Targets has the state of each target of the spec.
                    items:
                      description: TargetStatus is how one target stands.
                      properties:
                        foreignGroupIDs:
                          description: ForeignGroupIDs are the first 32 groups on
                            its ports that no attachment wants.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        message:
                          description: Message says why the target is not applied.
                          type: string
                        name:
                          description: Name of the target.
                          type: string
                        portCount:
                          description: PortCount is the number of ports that it selects.
                          type: integer
                        portIDs:
                          description: PortIDs are the first 32 of those ports.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        state:
                          description: State is Applied, Pending or Rejected.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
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
    served: true
    storage: true
    subresources:
      status: {}
