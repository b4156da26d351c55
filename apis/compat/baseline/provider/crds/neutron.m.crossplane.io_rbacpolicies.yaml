---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: rbacpolicies.neutron.m.crossplane.io
spec:
  group: neutron.m.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    - neutron
    kind: RBACPolicy
    listKind: RBACPolicyList
    plural: rbacpolicies
    shortNames:
    - nrbac
    singular: rbacpolicy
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
    - jsonPath: .status.atProvider.objectType
      name: TYPE
      type: string
    - jsonPath: .status.atProvider.targetProjectID
      name: TARGET
      type: string
    - jsonPath: .metadata.annotations.crossplane\.io/external-name
      name: EXTERNAL-NAME
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    - jsonPath: .status.atProvider.objectID
      name: OBJECT
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='SubResourcesReady')].message
      name: MESSAGE
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: An RBACPolicy shares a security group or an address group with
          a project. Its external name is Neutron's id.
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
                  addressGroupID:
                    description: AddressGroupID is the Neutron id of an address group
                      to share.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: write Neutron's id, a UUID, and not a name
                      rule: self.matches('^[0-9a-fA-F-]{36}$')
                  addressGroupRef:
                    description: AddressGroupRef names an AddressGroup to share.
                    properties:
                      name:
                        description: Name of the object.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  projectID:
                    description: ProjectID is the project that owns the policy, for
                      credentials that may act in others. It defaults to the credentials'
                      project, and cannot change.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: write the project's id, which has only letters, digits,
                        hyphens and underscores
                      rule: self.matches('^[A-Za-z0-9_-]+$')
                  securityGroupID:
                    description: SecurityGroupID is the Neutron id of a security group
                      to share.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: write Neutron's id, a UUID, and not a name
                      rule: self.matches('^[0-9a-fA-F-]{36}$')
                  securityGroupRef:
                    description: SecurityGroupRef names a SecurityGroup to share.
                      Set exactly one of this, securityGroupID, addressGroupRef and
                      addressGroupID.
                    properties:
                      name:
                        description: Name of the object.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  targetProjectID:
                    description: TargetProjectID is the id of the project to share
                      with, or "*" for every project, which by default only an admin
                      may write.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: write the project's id and not its name, which Neutron
                        would accept to no effect, or "*" for every project
                      rule: self.matches('^([*]|[0-9a-f]{32}|[0-9a-f-]{36})$')
                required:
                - targetProjectID
                type: object
                x-kubernetes-validations:
                - message: name what to share with exactly one of securityGroupRef,
                    securityGroupID, addressGroupRef and addressGroupID
                  rule: '[has(self.securityGroupRef), has(self.securityGroupID), has(self.addressGroupRef),
                    has(self.addressGroupID)].filter(set, set).size() == 1'
                - fieldPath: .projectID
                  message: 'projectID cannot change: create another RBACPolicy'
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
                  id:
                    description: ID of the policy.
                    type: string
                  objectID:
                    description: ObjectID is the Neutron id of what is shared.
                    type: string
                  objectType:
                    description: ObjectType is security_group or address_group.
                    type: string
                  projectID:
                    description: ProjectID is the project that owns the policy.
                    type: string
                  targetProjectID:
                    description: TargetProjectID is the project that it is shared
                      with.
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
    served: true
    storage: true
    subresources:
      status: {}
