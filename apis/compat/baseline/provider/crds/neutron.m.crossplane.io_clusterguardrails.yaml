---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clusterguardrails.neutron.m.crossplane.io
spec:
  group: neutron.m.crossplane.io
  names:
    categories:
    - crossplane
    - neutron
    kind: ClusterGuardrails
    listKind: ClusterGuardrailsList
    plural: clusterguardrails
    singular: clusterguardrail
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Enforced')].status
      name: ENFORCED
      type: string
    - jsonPath: .status.conditions[?(@.type=='Enforced')].reason
      name: REASON
      type: string
    - jsonPath: .status.policies
      name: POLICIES
      type: integer
    - jsonPath: .status.groups
      name: GROUPS
      type: integer
    - jsonPath: .status.gapCount
      name: GAPS
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    - jsonPath: .status.conditions[?(@.type=='Enforced')].message
      name: MESSAGE
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ClusterGuardrails are a security team's limits on the policies
          and the managed resources of many namespaces. Every object that matches
          a namespace applies there.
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
            description: Spec says whom the guardrails bind, and to what.
            properties:
              allowedProviderConfigs:
                description: AllowedProviderConfigs are the only ones that a policy
                  may use.
                items:
                  description: A ProviderConfigReference names a provider config.
                  properties:
                    kind:
                      description: Kind is ProviderConfig, for one in the policy's
                        namespace, or ClusterProviderConfig.
                      enum:
                      - ProviderConfig
                      - ClusterProviderConfig
                      type: string
                    name:
                      description: Name of the provider config.
                      maxLength: 253
                      minLength: 1
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              attachmentModes:
                description: AttachmentModes are the only ones that a policy with
                  attachTo may use.
                items:
                  description: An AttachmentMode says what happens to the other groups
                    on a port.
                  enum:
                  - Additive
                  - ReplaceDefault
                  - Exclusive
                  type: string
                maxItems: 3
                minItems: 1
                type: array
                x-kubernetes-list-type: set
              baseline:
                description: Baseline flows are added to every tier, and rank before
                  all of a policy's own. Each has exactly one of from and to.
                items:
                  description: A BaselineFlow is a flow with every tier at one end.
                    It has exactly one of from and to.
                  properties:
                    action:
                      description: Action is Allow, the default, or Deny.
                      enum:
                      - Allow
                      - Deny
                      type: string
                    from:
                      description: From are networks and addresses that connect to
                        every tier.
                      items:
                        description: An Endpoint is the name of a tier or a network,
                          or an address or prefix.
                        maxLength: 63
                        minLength: 1
                        type: string
                      maxItems: 256
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    ipFamilies:
                      description: IPFamilies are those in which the flow is meant.
                        The default is the policy's for an Allow, and both for a Deny.
                      items:
                        description: An IPFamily is a version of the Internet Protocol.
                        enum:
                        - IPv4
                        - IPv6
                        type: string
                      maxItems: 2
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: set
                    name:
                      description: Name follows "Baseline." in the name of each rule
                        that the flow writes.
                      maxLength: 63
                      type: string
                      x-kubernetes-validations:
                      - message: write a name of lower-case letters, digits and inner
                          hyphens, such as web-db
                        rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                    priority:
                      description: Priority ranks the baseline's flows among themselves.
                        The default is 1000.
                      format: int32
                      minimum: 0
                      type: integer
                    services:
                      description: Services are names and literals, as in a flow.
                      items:
                        description: A ServiceReference is the name of a service,
                          or a literal such as tcp/22.
                        maxLength: 63
                        minLength: 1
                        type: string
                      maxItems: 256
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    to:
                      description: To are networks and addresses that every tier connects
                        to.
                      items:
                        description: An Endpoint is the name of a tier or a network,
                          or an address or prefix.
                        maxLength: 63
                        minLength: 1
                        type: string
                      maxItems: 256
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - name
                  - services
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              block:
                description: Block lists addresses that no managed group passes traffic
                  to or from.
                items:
                  description: A Block is addresses that the provider takes out of
                    every rule that it writes.
                  properties:
                    cidrs:
                      description: CIDRs are prefixes and single addresses, of either
                        family.
                      items:
                        description: A CIDR is a prefix such as 203.0.113.0/24, or
                          a single address.
                        maxLength: 49
                        minLength: 1
                        type: string
                        x-kubernetes-validations:
                        - message: write an address or a CIDR, such as 192.0.2.7,
                            192.0.2.0/24 or 2001:db8::/32
                          rule: isCIDR(self) || isIP(self)
                      maxItems: 2000
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    description:
                      description: Description is shown beside the name.
                      maxLength: 255
                      type: string
                    expiresAt:
                      description: ExpiresAt is when the block ends by itself, as
                        in 2030-01-31T18:00:00Z.
                      format: date-time
                      type: string
                    name:
                      description: Name is shown to those whose rules it changes.
                      maxLength: 63
                      type: string
                      x-kubernetes-validations:
                      - message: write a name of lower-case letters, digits and inner
                          hyphens, such as web-db
                        rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                  required:
                  - cidrs
                  - name
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              exposure:
                description: Exposure limits how widely services may be open.
                items:
                  description: An Exposure limits the number of addresses to which
                    a tier may open some services, however the addresses are cut up.
                    What the baseline allows is not counted.
                  properties:
                    name:
                      description: Name is shown to a policy that goes beyond the
                        limit.
                      maxLength: 63
                      type: string
                      x-kubernetes-validations:
                      - message: write a name of lower-case letters, digits and inner
                          hyphens, such as web-db
                        rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                    services:
                      description: Services are names and literals, as in a flow.
                      items:
                        description: A ServiceReference is the name of a service,
                          or a literal such as tcp/22.
                        maxLength: 63
                        minLength: 1
                        type: string
                      maxItems: 256
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    sides:
                      description: Sides is Ingress, the default, to limit who may
                        connect to a tier, Egress to limit where a tier may connect
                        to, or Both.
                      enum:
                      - Both
                      - Ingress
                      - Egress
                      type: string
                    trusted:
                      description: Trusted are networks, prefixes and addresses that
                        are not counted.
                      items:
                        description: An Endpoint is the name of a tier or a network,
                          or an address or prefix.
                        maxLength: 63
                        minLength: 1
                        type: string
                      maxItems: 256
                      type: array
                      x-kubernetes-list-type: atomic
                    widestIPv4:
                      description: 'WidestIPv4 is a prefix length: with 24, a port
                        may be open to as many addresses as a /24 has. If it is left
                        out, then to no IPv4 address.'
                      format: int32
                      maximum: 32
                      minimum: 0
                      type: integer
                    widestIPv6:
                      description: WidestIPv6 is a prefix length, as widestIPv4 is.
                        If it is left out, a port may be open to no IPv6 address.
                      format: int32
                      maximum: 128
                      minimum: 0
                      type: integer
                  required:
                  - name
                  - services
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              maxRules:
                description: MaxRules is the most Neutron rules in a whole policy,
                  the baseline's included. A DNS name counts as one address in each
                  family.
                format: int32
                minimum: 1
                type: integer
              namespaceSelector:
                description: NamespaceSelector picks the namespaces that are bound.
                  The default is all. Any label but kubernetes.io/metadata.name needs
                  the provider and Crossplane to read namespaces.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: A label selector requirement is a selector that
                        contains values, a key, and an operator that relates the key
                        and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: operator represents a key's relationship to
                            a set of values. Valid operators are In, NotIn, Exists
                            and DoesNotExist.
                          type: string
                        values:
                          description: values is an array of string values. If the
                            operator is In or NotIn, the values array must be non-empty.
                            If the operator is Exists or DoesNotExist, the values
                            array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      default: ""
                      type: string
                    description: matchLabels is a map of {key,value} pairs. A single
                      {key,value} in the matchLabels map is equivalent to an element
                      of matchExpressions, whose key field is "key", the operator
                      is "In", and the values array contains only "value". The requirements
                      are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              networks:
                description: Networks name addresses for Exposure and Baseline. Policies
                  may name those of a ClusterGuardrails too.
                items:
                  description: A Network is a named set of addresses outside the policy's
                    tiers. It has exactly one of cidrs, fqdns, tierRef, groupRef,
                    groupID and addressGroupID.
                  properties:
                    addressGroupID:
                      description: AddressGroupID is the addresses of the Neutron
                        address group with this id. It needs a config with addressGroupsEnforced.
                      maxLength: 64
                      type: string
                      x-kubernetes-validations:
                      - message: write Neutron's id, a UUID, and not a name
                        rule: self.matches('^[0-9a-fA-F-]{36}$')
                    cidrs:
                      description: CIDRs are the prefixes and single addresses of
                        the network, of either family.
                      items:
                        description: A CIDR is a prefix such as 203.0.113.0/24, or
                          a single address.
                        maxLength: 49
                        minLength: 1
                        type: string
                      maxItems: 5000
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    except:
                      description: Except are taken out of cidrs.
                      items:
                        description: A CIDR is a prefix such as 203.0.113.0/24, or
                          a single address.
                        maxLength: 49
                        minLength: 1
                        type: string
                      maxItems: 5000
                      type: array
                      x-kubernetes-list-type: atomic
                    fqdns:
                      description: FQDNs are DNS names, which the provider resolves
                        and keeps fresh.
                      items:
                        description: An FQDN is a DNS name, with no wildcard.
                        maxLength: 253
                        pattern: ^([A-Za-z0-9_]([A-Za-z0-9_-]{0,61}[A-Za-z0-9])?\.)+[A-Za-z]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?\.?$
                        type: string
                        x-kubernetes-validations:
                        - message: write one DNS name in full, such as api.example.org,
                            with no wildcard, scheme or port (an address goes in cidrs)
                          rule: '!self.matches(''[*/]'')'
                        - message: write one DNS name in full, such as api.example.org,
                            with no wildcard, scheme or port (an address goes in cidrs)
                          rule: '!self.matches(''[: ]'')'
                        - message: write one DNS name in full, such as api.example.org,
                            with no wildcard, scheme or port (an address goes in cidrs)
                          rule: self.contains('.')
                        - message: write one DNS name in full, such as api.example.org,
                            with no wildcard, scheme or port (an address goes in cidrs)
                          rule: '!isIP(self)'
                      maxItems: 100
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    groupID:
                      description: GroupID is the members of the Neutron security
                        group with this id. The policy writes no rule into that group.
                      maxLength: 64
                      type: string
                      x-kubernetes-validations:
                      - message: write Neutron's id, a UUID, and not a name
                        rule: self.matches('^[0-9a-fA-F-]{36}$')
                    groupRef:
                      description: GroupRef is the members of a SecurityGroup in the
                        policy's namespace, other than a tier's. The policy writes
                        no rule into that group.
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
                      description: Name is how flows refer to the network. No tier
                        may have the same one.
                      maxLength: 63
                      type: string
                      x-kubernetes-validations:
                      - message: write a name of lower-case letters, digits and inner
                          hyphens, such as web-db
                        rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                    tierRef:
                      description: TierRef is the hosts of another policy's tier,
                        which must be exported to this namespace. That policy writes
                        its own side of each flow.
                      properties:
                        namespace:
                          description: Namespace of the policy. The default is the
                            one that the reference is in.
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
                maxItems: 500
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              services:
                description: Services name ports for Exposure and Baseline. Policies
                  may name those of a ClusterGuardrails too. A policy's own services
                  mean nothing here.
                items:
                  description: A Service is a named set of protocols and ports.
                  properties:
                    name:
                      description: Name is how flows refer to the service.
                      maxLength: 63
                      type: string
                      x-kubernetes-validations:
                      - message: write a name of lower-case letters, digits and inner
                          hyphens, such as web-db
                        rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                    ports:
                      description: Ports are literals such as tcp/8080, udp/9000-9100,
                        icmp/8 or vrrp.
                      items:
                        description: 'A ServiceLiteral spells out a protocol and its
                          ports: tcp/22, udp/1000-2000, tcp, icmp, icmp/8, icmp/8:0,
                          icmpv6/128, vrrp, proto/112 or any.'
                        maxLength: 63
                        minLength: 1
                        type: string
                      maxItems: 256
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - name
                  - ports
                  type: object
                maxItems: 500
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            type: object
          status:
            description: Status says whether they are in force everywhere.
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
              expiredBlocks:
                description: ExpiredBlocks are those whose expiresAt has passed.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              gapCount:
                description: GapCount is the number of places where the guardrails
                  are not in force.
                type: integer
              gaps:
                description: Gaps are the first 20 of those.
                items:
                  description: A Gap is one place where guardrails are not in force.
                  properties:
                    kind:
                      description: Kind is that of a policy or of a managed resource.
                      type: string
                    message:
                      description: Message names the rule and the guardrail, and gives
                        the way out.
                      type: string
                    name:
                      description: Name of the object.
                      type: string
                    namespace:
                      description: Namespace of the object.
                      type: string
                    reason:
                      description: Reason is Applying, QuotaExceeded, Observed, Paused,
                        GroupFailed, ForeignGroup, PeerAtBlockedAddress, ExposureExceeded,
                        PolicyNotUpdated, NotExported or Unreachable.
                      type: string
                  required:
                  - kind
                  - message
                  - name
                  - namespace
                  - reason
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              groups:
                description: Groups is the number of security groups that are bound,
                  those of policies included.
                type: integer
              policies:
                description: Policies is the number of policies that are bound.
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
