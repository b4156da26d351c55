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
                  keepGroups:
                    description: KeepGroups are the groups that may share the ports.
                      No mode takes them off, and an attachment of another namespace
                      may put them on.
                    items:
                      description: A GroupSelector picks security groups by exactly
                        one of its fields.
                      properties:
                        id:
                          description: ID is a group's id, for one that the login
                            cannot read.
                          maxLength: 64
                          type: string
                          x-kubernetes-validations:
                          - message: write Neutron's id, a UUID, and not a name
                            rule: self.matches('^[0-9a-fA-F-]{36}$')
                        name:
                          description: Name is a group's name in Neutron, in which
                            * stands for any text, as in lb-sg-*.
                          maxLength: 255
                          minLength: 1
                          type: string
                        namespace:
                          description: Namespace picks the groups of that namespace's
                            policies and SecurityGroups.
                          maxLength: 63
                          minLength: 1
                          type: string
                        tag:
                          description: Tag is one of a group's tags in Neutron.
                          maxLength: 255
                          minLength: 1
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: 'set exactly one of name, tag, namespace and id:
                          write an item for each'
                        rule: '[has(self.name), has(self.tag), has(self.__namespace__),
                          has(self.id)].filter(set, set).size() == 1'
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  mode:
                    description: Mode is Additive, the default, which leaves a port's
                      other groups on it, ReplaceDefault, which takes the project's
                      default group off, or Exclusive, which takes them all off. What
                      is taken goes back when the port is released.
                    enum:
                    - Additive
                    - ReplaceDefault
                    - Exclusive
                    type: string
                  policy:
                    description: Policy is what must hold on the ports. A policy sets
                      it on the attachment that it composes, and the provider reports
                      in status.atProvider.policy.
                    properties:
                      flows:
                        description: Flows are the Deny flows, and the Allow flows
                          that rank before one, in order of rank.
                        items:
                          description: A PolicyFlow is what one flow says of some
                            tiers, in one direction and one family.
                          properties:
                            deny:
                              description: Deny is true for a Deny flow.
                              type: boolean
                            direction:
                              description: Direction is ingress if the tiers accept
                                the connections, and egress if they open them.
                              enum:
                              - ingress
                              - egress
                              type: string
                            ethertype:
                              description: Ethertype is the IP family.
                              enum:
                              - IPv4
                              - IPv6
                              type: string
                            name:
                              description: Name of the flow.
                              type: string
                            peers:
                              description: Peers are tiers, networks and prefixes.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            services:
                              description: Services are literals such as tcp/22.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            tiers:
                              description: Tiers are those whose rules the flow binds.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - direction
                          - ethertype
                          - name
                          - peers
                          - services
                          - tiers
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      guardrails:
                        additionalProperties:
                          default: ""
                          type: string
                        description: Guardrails has, by name, a digest of each ClusterGuardrails
                          that the policy was compiled under.
                        type: object
                        x-kubernetes-map-type: atomic
                      networks:
                        description: Networks are those that flows and tests name.
                        items:
                          description: A PolicyNetwork is hosts outside the tiers.
                            It has one field beside its name.
                          properties:
                            addressGroupID:
                              description: AddressGroupID is the addresses of a Neutron
                                address group.
                              type: string
                            cidrs:
                              description: CIDRs are prefixes of either family.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            fqdns:
                              description: FQDNs are DNS names.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            groupID:
                              description: GroupID is the members of a Neutron security
                                group.
                              type: string
                            groupRef:
                              description: GroupRef is the members of a SecurityGroup.
                              properties:
                                name:
                                  description: Name of the object.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              type: object
                            name:
                              description: Name is not that of a tier, and is not
                                a prefix.
                              type: string
                            tierRef:
                              description: TierRef is the members of another policy's
                                tier.
                              properties:
                                namespace:
                                  description: Namespace of the policy. The default
                                    is the one that the reference is in.
                                  maxLength: 63
                                  minLength: 1
                                  type: string
                                policy:
                                  description: Policy is the name of a CloudNetworkPolicy
                                    or a CloudNetworkPolicyClaim.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                                tier:
                                  description: Tier is the name of one of its tiers.
                                  maxLength: 63
                                  minLength: 1
                                  type: string
                              required:
                              - policy
                              - tier
                              type: object
                          required:
                          - name
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      references:
                        description: References are what the tiers allow with those
                          of other policies, whose rules must allow it too.
                        items:
                          description: A PolicyReference is what one tier allows with
                            another policy's, in one direction and one family.
                          properties:
                            direction:
                              description: Direction is ingress if the policy's own
                                tier accepts the connections, and egress if it opens
                                them.
                              enum:
                              - ingress
                              - egress
                              type: string
                            ethertype:
                              description: Ethertype is the IP family.
                              enum:
                              - IPv4
                              - IPv6
                              type: string
                            services:
                              description: Services are literals such as tcp/22.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            tier:
                              description: Tier is the policy's own.
                              type: string
                            tierRef:
                              description: TierRef is the other.
                              properties:
                                namespace:
                                  description: Namespace of the policy. The default
                                    is the one that the reference is in.
                                  maxLength: 63
                                  minLength: 1
                                  type: string
                                policy:
                                  description: Policy is the name of a CloudNetworkPolicy
                                    or a CloudNetworkPolicyClaim.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                                tier:
                                  description: Tier is the name of one of its tiers.
                                  maxLength: 63
                                  minLength: 1
                                  type: string
                              required:
                              - policy
                              - tier
                              type: object
                          required:
                          - direction
                          - ethertype
                          - services
                          - tier
                          - tierRef
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      tests:
                        description: Tests are the policy's tests, once for each IP
                          family.
                        items:
                          description: A PolicyTest is the verdict that some connections
                            of one family must get.
                          properties:
                            deny:
                              description: Deny is true if no connection may pass,
                                and false if all must.
                              type: boolean
                            ethertype:
                              description: Ethertype is the IP family.
                              enum:
                              - IPv4
                              - IPv6
                              type: string
                            except:
                              description: 'Except is traffic out of from that the
                                test passes over: that of essentials.'
                              items:
                                description: PolicyTraffic is some services, and the
                                  hosts at their far end.
                                properties:
                                  peers:
                                    description: Peers are tiers, networks and prefixes.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  services:
                                    description: Services are literals such as tcp/22.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - peers
                                - services
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            expiresAt:
                              description: ExpiresAt is when a flow ends that the
                                test may rely on. It is not checked after that.
                              format: date-time
                              type: string
                            from:
                              description: From opens the connections.
                              properties:
                                at:
                                  description: At is a network or a prefix. With tiers
                                    it is a prefix, and narrows the ports to their
                                    addresses in it.
                                  type: string
                                tiers:
                                  description: Tiers picks the ports that are in all
                                    of them. With none, the host is in no tier.
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            name:
                              description: Name is the test's own, or else its place,
                                as in spec.tests[0].
                              type: string
                            services:
                              description: Services are literals such as tcp/22.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            to:
                              description: To accepts them.
                              properties:
                                at:
                                  description: At is a network or a prefix. With tiers
                                    it is a prefix, and narrows the ports to their
                                    addresses in it.
                                  type: string
                                tiers:
                                  description: Tiers picks the ports that are in all
                                    of them. With none, the host is in no tier.
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                          required:
                          - ethertype
                          - from
                          - name
                          - services
                          - to
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      tiers:
                        description: Tiers are the kinds of host. A port is in each
                          tier whose group it carries.
                        items:
                          description: A PolicyTier is the ports that carry one group.
                          properties:
                            followsSubnets:
                              description: FollowsSubnets is true if the tier has
                                rules for the resolvers or the DHCP servers of its
                                ports' subnets. The provider then reports those subnets.
                              type: boolean
                            groupRef:
                              description: GroupRef is the tier's SecurityGroup.
                              properties:
                                name:
                                  description: Name of the object.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              type: object
                            leaving:
                              description: Leaving is true for a removed tier that
                                an edit still needs. It will get no rules for other
                                subnets, so a port there is not given its group, and
                                does not wait for it if it has another.
                              type: boolean
                            name:
                              description: Name of the tier.
                              type: string
                            readySubnetIDs:
                              description: ReadySubnetIDs are the subnets that the
                                group has those rules for. Unless the mode is Additive,
                                a port on any other stays as it is until then.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            subnets:
                              description: Subnets hold every fixed address of the
                                selected ports, in the families listed.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            virtualIPs:
                              description: VirtualIPs are addresses that move between
                                the ports.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - groupRef
                          - name
                          type: object
                        maxItems: 400
                        type: array
                        x-kubernetes-list-type: atomic
                    required:
                    - tiers
                    type: object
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
                        networks:
                          description: Networks, by name or id, narrows the selection
                            to the ports on these networks. Alone, it selects all
                            of the project's ports on them.
                          items:
                            description: A NetworkName is the name or the id of a
                              Neutron network.
                            maxLength: 255
                            minLength: 1
                            type: string
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: atomic
                          x-kubernetes-validations:
                          - message: 'an empty list selects nothing: list something,
                              or leave networks out'
                            rule: size(self) > 0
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
                        serverMetadata:
                          additionalProperties:
                            default: ""
                            description: A MetadataValue is a value in a Nova server's
                              metadata.
                            maxLength: 255
                            type: string
                          description: ServerMetadata selects every port of the servers
                            whose metadata has all of these keys and values.
                          maxProperties: 16
                          type: object
                          x-kubernetes-map-type: atomic
                          x-kubernetes-validations:
                          - message: 'an empty map selects nothing: give a key and
                              its value, or leave serverMetadata out'
                            rule: size(self) > 0
                        serverNames:
                          description: ServerNames selects every port of the servers
                            that have any of these names, in their exact case. A *
                            stands for any text.
                          items:
                            description: A ServerName is the name of a Nova server,
                              in which * stands for any text.
                            maxLength: 255
                            minLength: 1
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                          x-kubernetes-validations:
                          - message: 'an empty list selects nothing: list something,
                              or leave serverNames out'
                            rule: size(self) > 0
                        serverTags:
                          description: ServerTags selects every port of the servers
                            that have all of these tags, in their exact case.
                          items:
                            description: A ServerTag is a tag of a Nova server.
                            maxLength: 60
                            minLength: 1
                            pattern: ^[^,/]*$
                            type: string
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: atomic
                          x-kubernetes-validations:
                          - message: 'an empty list selects nothing: list something,
                              or leave serverTags out'
                            rule: size(self) > 0
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: 'a target needs groups: set groupRefs or groupIDs'
                        rule: has(self.groupRefs) || has(self.groupIDs)
                      - message: 'a target needs ports: set serverNames, serverTags,
                          serverMetadata, serverIDs, portTags, portIDs or networks'
                        rule: has(self.portIDs) || has(self.serverIDs) || has(self.portTags)
                          || has(self.networks) || has(self.serverNames) || has(self.serverTags)
                          || has(self.serverMetadata)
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
                  adoptedGroupIDs:
                    description: AdoptedGroupIDs are the groups that were on a port
                      before a target named them.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  policy:
                    description: Policy is what was found of spec.forProvider.policy.
                    properties:
                      dependents:
                        description: Dependents are the first 50 references that others
                          make to the policy's tiers, the broken ones first.
                        items:
                          description: A Dependent names one of a policy's tiers.
                          properties:
                            kind:
                              description: Kind is that of a policy, or of a managed
                                resource that has no policy.
                              type: string
                            name:
                              description: Name of that object.
                              type: string
                            namespace:
                              description: Namespace that it is in.
                              type: string
                            state:
                              description: State is Resolved, NotExported or NoSuchTier.
                              type: string
                            tier:
                              description: Tier is the one that it names.
                              type: string
                          required:
                          - kind
                          - name
                          - namespace
                          - state
                          - tier
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      enforcement:
                        description: Enforcement is the last verdict. It stays as
                          it is while groups or ports are being changed.
                        properties:
                          groupGenerations:
                            additionalProperties:
                              format: int64
                              type: integer
                            description: GroupGenerations has, by name, the generation
                              of each tier's SecurityGroup that was judged.
                            type: object
                          observedGeneration:
                            description: ObservedGeneration is that of the attachment
                              that was judged.
                            format: int64
                            type: integer
                          violations:
                            description: Violations are the first 10 ways in which
                              the policy does not hold. With none, it holds.
                            items:
                              description: A Violation is one way in which a policy
                                does not hold on a port.
                              properties:
                                flow:
                                  description: Flow is the Deny that does not hold,
                                    for DenyBypassed.
                                  type: string
                                groupID:
                                  description: GroupID is the group at fault, if one
                                    is.
                                  type: string
                                message:
                                  description: Message names them, one connection
                                    that shows it, and the way out.
                                  type: string
                                portID:
                                  description: PortID is the port.
                                  type: string
                                reason:
                                  description: Reason is PortUnfiltered, TestFailed,
                                    DenyBypassed, PortOpen, GuardrailBroken, GroupUnreadable,
                                    OutsideSubnets, ServerUnknown or StaleGroup.
                                  type: string
                                ruleID:
                                  description: RuleID is the rule at fault, if one
                                    is.
                                  type: string
                              required:
                              - message
                              - portID
                              - reason
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                        required:
                        - observedGeneration
                        type: object
                      references:
                        description: References are the tiers of other policies that
                          the rules name.
                        items:
                          description: A ReferenceStatus is how a policy's reference
                            to another's tier stands.
                          properties:
                            message:
                              description: Message says what does not pass, and the
                                way out.
                              type: string
                            namespace:
                              description: Namespace of the policy. The default is
                                the one that the reference is in.
                              maxLength: 63
                              minLength: 1
                              type: string
                            policy:
                              description: Policy is the name of a CloudNetworkPolicy
                                or a CloudNetworkPolicyClaim.
                              maxLength: 253
                              minLength: 1
                              type: string
                            state:
                              description: State is Resolved, NotExported or OtherSideDenies.
                              type: string
                            tier:
                              description: Tier is the name of one of its tiers.
                              maxLength: 63
                              minLength: 1
                              type: string
                          required:
                          - policy
                          - state
                          - tier
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      shares:
                        description: Shares are what the dependents in other projects
                          need.
                        items:
                          description: A Share lets a project name a tier's group
                            in its rules.
                          properties:
                            projectID:
                              description: ProjectID is the project that it is shared
                                with.
                              type: string
                            tier:
                              description: Tier is the one whose group is shared.
                              type: string
                          required:
                          - projectID
                          - tier
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      subnets:
                        description: Subnets are those of the ports of the tiers that
                          follow subnets, in order of id.
                        items:
                          description: A SubnetObservation is where the hosts of a
                            subnet find the cloud's services.
                          properties:
                            cidr:
                              description: CIDR is its prefix. It is absent if the
                                login cannot read the subnet.
                              type: string
                            dhcpAgents:
                              description: DHCPAgents are those of the DHCP servers
                                that also answer DNS where a subnet names no resolver.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            dhcpServers:
                              description: DHCPServers are where its IPv4 hosts renew
                                their leases.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            id:
                              description: ID of the subnet.
                              type: string
                            resolvers:
                              description: Resolvers are the DNS servers that it names.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            tiers:
                              description: 'Tiers have a port on it: one that carries
                                the tier''s group, or is selected for it.'
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - id
                          - tiers
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      unconfirmedGroupIDs:
                        description: UnconfirmedGroupIDs are the tiers' groups that
                          were restored or found again, and wait for their policy
                          to confirm them. Subnets has those of their ports.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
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
                        reason:
                          description: Reason is the one that SubResourcesReady would
                            have for this target alone.
                          type: string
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
