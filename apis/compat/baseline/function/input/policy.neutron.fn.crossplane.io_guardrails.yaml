---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: guardrails.policy.neutron.fn.crossplane.io
spec:
  group: policy.neutron.fn.crossplane.io
  names:
    kind: Guardrails
    listKind: GuardrailsList
    plural: guardrails
    singular: guardrails
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Guardrails are a platform team's limits on every policy of a
          Composition. They are the input of its pipeline step, and are never created
          as an object.
        properties:
          allowedProviderConfigs:
            description: AllowedProviderConfigs are the only ones that a policy may
              use.
            items:
              description: A ProviderConfigReference names a provider config.
              properties:
                kind:
                  description: Kind is ProviderConfig, for one in the policy's namespace,
                    or ClusterProviderConfig.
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
          apiVersion:
            description: 'APIVersion defines the versioned schema of this representation
              of an object. Servers should convert recognized schemas to the latest
              internal value, and may reject unrecognized values. More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources'
            type: string
          baseline:
            description: Baseline flows are added to every tier, and rank before all
              of a policy's own. Each has exactly one of from and to.
            items:
              description: A BaselineFlow is a flow with every tier at one end. It
                has exactly one of from and to.
              properties:
                action:
                  description: Action is Allow, the default, or Deny.
                  enum:
                  - Allow
                  - Deny
                  type: string
                from:
                  description: From are networks and addresses that connect to every
                    tier.
                  items:
                    description: An Endpoint is the name of a tier or a network, or
                      an address or prefix.
                    maxLength: 63
                    minLength: 1
                    type: string
                  maxItems: 256
                  minItems: 1
                  type: array
                  x-kubernetes-list-type: atomic
                ipFamilies:
                  description: IPFamilies are those in which the flow is meant. The
                    default is the policy's for an Allow, and both for a Deny.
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
                  description: Name follows "Baseline." in the name of each rule that
                    the flow writes.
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
                    description: A ServiceReference is the name of a service, or a
                      literal such as tcp/22.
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
                    description: An Endpoint is the name of a tier or a network, or
                      an address or prefix.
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
          exposure:
            description: Exposure limits how widely services may be open.
            items:
              description: An Exposure limits the number of addresses to which a tier
                may open some services, however the addresses are cut up. What the
                baseline allows is not counted.
              properties:
                name:
                  description: Name is shown to a policy that goes beyond the limit.
                  maxLength: 63
                  type: string
                  x-kubernetes-validations:
                  - message: write a name of lower-case letters, digits and inner
                      hyphens, such as web-db
                    rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                services:
                  description: Services are names and literals, as in a flow.
                  items:
                    description: A ServiceReference is the name of a service, or a
                      literal such as tcp/22.
                    maxLength: 63
                    minLength: 1
                    type: string
                  maxItems: 256
                  minItems: 1
                  type: array
                  x-kubernetes-list-type: atomic
                sides:
                  description: Sides is Ingress, the default, to limit who may connect
                    to a tier, Egress to limit where a tier may connect to, or Both.
                  enum:
                  - Both
                  - Ingress
                  - Egress
                  type: string
                trusted:
                  description: Trusted are networks, prefixes and addresses that are
                    not counted.
                  items:
                    description: An Endpoint is the name of a tier or a network, or
                      an address or prefix.
                    maxLength: 63
                    minLength: 1
                    type: string
                  maxItems: 256
                  type: array
                  x-kubernetes-list-type: atomic
                widestIPv4:
                  description: 'WidestIPv4 is a prefix length: with 24, a port may
                    be open to as many addresses as a /24 has. If it is left out,
                    then to no IPv4 address.'
                  format: int32
                  maximum: 32
                  minimum: 0
                  type: integer
                widestIPv6:
                  description: WidestIPv6 is a prefix length, as widestIPv4 is. If
                    it is left out, a port may be open to no IPv6 address.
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
          kind:
            description: 'Kind is a string value representing the REST resource this
              object represents. Servers may infer this from the endpoint the client
              submits requests to. Cannot be updated. In CamelCase. More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds'
            type: string
          maxRules:
            description: MaxRules is the most Neutron rules in a whole policy, the
              baseline's included. A DNS name counts as one address in each family.
            format: int32
            minimum: 1
            type: integer
          metadata:
            type: object
          networks:
            description: Networks name addresses for Exposure and Baseline. Policies
              may name those of a ClusterGuardrails too.
            items:
              description: A Network is a named set of addresses outside the policy's
                tiers. It has exactly one of cidrs, fqdns, tierRef, groupRef, groupID
                and addressGroupID.
              properties:
                addressGroupID:
                  description: AddressGroupID is the addresses of the Neutron address
                    group with this id. It needs a config with addressGroupsEnforced.
                  maxLength: 64
                  type: string
                  x-kubernetes-validations:
                  - message: write Neutron's id, a UUID, and not a name
                    rule: self.matches('^[0-9a-fA-F-]{36}$')
                cidrs:
                  description: CIDRs are the prefixes and single addresses of the
                    network, of either family.
                  items:
                    description: A CIDR is a prefix such as 203.0.113.0/24, or a single
                      address.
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
                    description: A CIDR is a prefix such as 203.0.113.0/24, or a single
                      address.
                    maxLength: 49
                    minLength: 1
                    type: string
                  maxItems: 5000
                  type: array
                  x-kubernetes-list-type: atomic
                fqdns:
                  description: FQDNs are DNS names, which the provider resolves and
                    keeps fresh.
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
                  description: GroupID is the members of the Neutron security group
                    with this id. The policy writes no rule into that group.
                  maxLength: 64
                  type: string
                  x-kubernetes-validations:
                  - message: write Neutron's id, a UUID, and not a name
                    rule: self.matches('^[0-9a-fA-F-]{36}$')
                groupRef:
                  description: GroupRef is the members of a SecurityGroup in the policy's
                    namespace, other than a tier's. The policy writes no rule into
                    that group.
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
                  description: Name is how flows refer to the network. No tier may
                    have the same one.
                  maxLength: 63
                  type: string
                  x-kubernetes-validations:
                  - message: write a name of lower-case letters, digits and inner
                      hyphens, such as web-db
                    rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                tierRef:
                  description: TierRef is the hosts of another policy's tier, which
                    must be exported to this namespace. That policy writes its own
                    side of each flow.
                  properties:
                    namespace:
                      description: Namespace of the policy. The default is the one
                        that the reference is in.
                      maxLength: 63
                      minLength: 1
                      type: string
                    policy:
                      description: Policy is the name of a CloudNetworkPolicy or a
                        CloudNetworkPolicyClaim.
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
            description: Services name ports for Exposure and Baseline. Policies may
              name those of a ClusterGuardrails too. A policy's own services mean
              nothing here.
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
                    description: 'A ServiceLiteral spells out a protocol and its ports:
                      tcp/22, udp/1000-2000, tcp, icmp, icmp/8, icmp/8:0, icmpv6/128,
                      vrrp, proto/112 or any.'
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
    served: true
    storage: true
