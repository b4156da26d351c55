---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: securitygroups.neutron.m.crossplane.io
spec:
  group: neutron.m.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    - neutron
    kind: SecurityGroup
    listKind: SecurityGroupList
    plural: securitygroups
    shortNames:
    - nsg
    singular: securitygroup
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
    - jsonPath: .status.atProvider.ruleCount
      name: RULES
      type: integer
    - jsonPath: .metadata.annotations.crossplane\.io/external-name
      name: EXTERNAL-NAME
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    - jsonPath: .status.atProvider.name
      name: NEUTRON-NAME
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='SubResourcesReady')].message
      name: MESSAGE
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A SecurityGroup is a Neutron security group and its rules. Its
          external name is Neutron's id.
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
                description: ForProvider is the wanted state of the group.
                properties:
                  description:
                    description: Description of the group.
                    maxLength: 255
                    type: string
                  exportTo:
                    description: ExportTo lists the namespaces whose rules may name
                      the group with a tierRef, or has "*" for all. A policy sets
                      it on the groups of its tiers, and only those can be named.
                    items:
                      maxLength: 63
                      minLength: 1
                      type: string
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: set
                  import:
                    description: 'Import adopts an existing group instead of creating
                      one: by id, or by name and tags, which must match exactly one
                      group of the project.'
                    properties:
                      id:
                        description: ID of the group.
                        maxLength: 64
                        type: string
                        x-kubernetes-validations:
                        - message: write Neutron's id, a UUID, and not a name
                          rule: self.matches('^[0-9a-fA-F-]{36}$')
                      name:
                        description: Name of the group, in its exact case.
                        maxLength: 255
                        minLength: 1
                        type: string
                      tags:
                        description: Tags that the group has, in their exact case.
                          It may have others too.
                        items:
                          description: A Tag is a Neutron tag.
                          maxLength: 255
                          minLength: 1
                          type: string
                        maxItems: 50
                        type: array
                        x-kubernetes-list-type: atomic
                        x-kubernetes-validations:
                        - message: 'an empty list would match any group: list a tag,
                            or leave tags out'
                          rule: size(self) > 0
                    type: object
                    x-kubernetes-validations:
                    - message: 'an empty import would match any group: set id, or
                        name or tags'
                      rule: has(self.id) || has(self.name) || has(self.tags)
                    - message: 'import takes either id, or name and tags: leave one
                        out'
                      rule: '!has(self.id) || !has(self.name) && !has(self.tags)'
                  name:
                    description: Name of the group in Neutron. It defaults to metadata.name,
                      and an adopted group keeps the name that it has.
                    maxLength: 255
                    type: string
                    x-kubernetes-validations:
                    - message: 'Neutron reserves the name default: choose another,
                        or leave name out and set import: {name: default} to manage
                        the project''s own default group'
                      rule: self.lowerAscii() != 'default'
                  projectID:
                    description: ProjectID is the project that owns the group, for
                      credentials that may act in others. It defaults to the credentials'
                      project, and cannot change.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: write the project's id, which has only letters, digits,
                        hyphens and underscores
                      rule: self.matches('^[A-Za-z0-9_-]+$')
                  rules:
                    description: Rules are what the group allows. Nothing else is
                      allowed, egress included.
                    items:
                      description: A NamedRule is one entry of a group's list of rules.
                        It stands for one Neutron rule for each combination of its
                        ports and CIDRs.
                      properties:
                        description:
                          description: Description is stored on the Neutron rules,
                            followed by a short ownership marker. Neutron cannot edit
                            a description, so rewording replaces nothing.
                          maxLength: 255
                          type: string
                        direction:
                          description: Direction is ingress for traffic to the group's
                            ports, or egress for traffic from them.
                          enum:
                          - ingress
                          - egress
                          type: string
                        ethertype:
                          description: Ethertype is the IP family. It follows the
                            addresses of remote.cidrs or remote.fqdns, and is otherwise
                            IPv4.
                          enum:
                          - IPv4
                          - IPv6
                          type: string
                        expiresAt:
                          description: ExpiresAt is when the provider revokes the
                            rule, as in 2030-01-31T18:00:00Z. After that it allows
                            nothing.
                          format: date-time
                          type: string
                        icmp:
                          description: ICMP narrows an ICMP rule to one type, or one
                            code of it. Leave it out to allow every type. The two
                            families number their types differently.
                          properties:
                            code:
                              description: Code of the message, from 0 to 255. Leave
                                it out to allow every code of the type.
                              format: int32
                              type: integer
                              x-kubernetes-validations:
                              - message: 'an ICMP code runs from 0 to 255: leave code
                                  out to allow every code'
                                rule: self >= 0 && self <= 255
                            type:
                              description: Type of the message, from 0 to 255, such
                                as 8 for an IPv4 echo request or 128 for an IPv6 one.
                              format: int32
                              type: integer
                              x-kubernetes-validations:
                              - message: 'an ICMP type runs from 0 to 255: leave icmp
                                  out to allow every type'
                                rule: self >= 0 && self <= 255
                          type: object
                          x-kubernetes-validations:
                          - message: 'icmp needs a type: set one, or leave icmp out
                              to allow every type'
                            rule: has(self.type)
                        name:
                          description: Name identifies the entry in the status and
                            in messages. Renaming an entry changes nothing in Neutron.
                          maxLength: 63
                          type: string
                          x-kubernetes-validations:
                          - message: write a name of letters, digits, dots, hyphens
                              and underscores that starts with a letter or a digit
                            rule: self.matches('^[A-Za-z0-9][A-Za-z0-9._-]*$')
                        ports:
                          description: Ports are destination ports and ranges, such
                            as 443 and "8000-8100". They are required for tcp, udp,
                            sctp, dccp and udplite; "1-65535" is all. Some backends
                            ignore the ports of dccp and udplite, so the provider
                            rejects any but "1-65535" for those two.
                          items:
                            anyOf:
                            - type: integer
                            - type: string
                            maxLength: 11
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: write a port from 1 to 65535, or a range such
                                as "8000-8100"
                              rule: type(self) in [int] || [0, 1, 2, 3, 4, 5, 6, 7,
                                8, 9, 10].all(i, i >= size(self) || self.charAt(i)
                                >= '0' && self.charAt(i) <= '9' || self.charAt(i)
                                == '-')
                            - message: write a port from 1 to 65535, or a range such
                                as "8000-8100"
                              rule: type(self) in [int] || self in ['0-65535'] ||
                                self.charAt(0) > '0' && ([1, 2, 3, 4, 5, 6, 7, 8,
                                9, 10].exists_one(i, i < size(self) && self.charAt(i)
                                == '-') || size(self) <= 5 && [1, 2, 3, 4].all(i,
                                i >= size(self) || self.charAt(i) != '-'))
                            - message: write a port from 1 to 65535, or a range such
                                as "8000-8100"
                              rule: type(self) in [int] || [1, 2, 3, 4, 5, 6, 7, 8,
                                9, 10].all(i, i >= size(self) || self.charAt(i) !=
                                '-' || i <= 5 && size(self) - i <= 6 && self.charAt(i
                                + 1) > '0')
                            - message: write a port from 1 to 65535, or a range such
                                as "8000-8100"
                              rule: type(self) in [int] || size(self) < 5 || [1, 2,
                                3, 4].exists(i, self.charAt(size(self) - i) == '-')
                                || self.charAt(size(self) - 5) < '6' || self.charAt(size(self)
                                - 5) == '6' && (self.charAt(size(self) - 4) < '5'
                                || self.charAt(size(self) - 4) == '5' && (self.charAt(size(self)
                                - 3) < '5' || self.charAt(size(self) - 3) == '5' &&
                                (self.charAt(size(self) - 2) < '3' || self.charAt(size(self)
                                - 2) == '3' && (self.charAt(size(self) - 1) <= '5'))))
                            - message: 'a port runs from 1 to 65535: write "1-65535"
                                for all'
                              rule: type(self) in [string] || self >= 1 && self <=
                                65535
                            - message: 'this range is reversed: write the lower port
                                first, as in "8000-8100"'
                              rule: 'type(self) in [int] || size(self) < 3 || !(self.charAt(0)
                                in [''0'', ''1'', ''2'', ''3'', ''4'', ''5'', ''6'',
                                ''7'', ''8'', ''9''] && self.charAt(size(self) - 1)
                                in [''0'', ''1'', ''2'', ''3'', ''4'', ''5'', ''6'',
                                ''7'', ''8'', ''9'']) || self.charAt(size(self) /
                                2 + 1) == '' '' || (self.charAt(size(self) / 2) ==
                                ''-'' ? size(self) % 2 == 1 && (int(self.charAt(size(self)
                                / 2 + 1)) - int(self.charAt(0))) * 10000 + (size(self)
                                > 3 ? (int(self.charAt(size(self) / 2 + 2)) - int(self.charAt(1)))
                                * 1000 : 0) + (size(self) > 5 ? (int(self.charAt(size(self)
                                / 2 + 3)) - int(self.charAt(2))) * 100 : 0) + (size(self)
                                > 7 ? (int(self.charAt(size(self) / 2 + 4)) - int(self.charAt(3)))
                                * 10 : 0) + (size(self) > 9 ? (int(self.charAt(size(self)
                                / 2 + 5)) - int(self.charAt(4))) * 1 : 0) >= 0 : self.charAt(size(self)
                                / 2 + 1) != ''-'' && self.charAt(size(self) / 2 +
                                2) != ''-'')'
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                          x-kubernetes-validations:
                          - message: 'an empty list allows nothing: list a port, or
                              write ["1-65535"] for all'
                            rule: size(self) > 0
                        protocol:
                          anyOf:
                          - type: integer
                          - type: string
                          description: Protocol is a name in any case, a number from
                            1 to 255, or "any". On IPv6, icmp means ICMPv6. The names
                            are tcp, udp, icmp, icmpv6, sctp, dccp, udplite, ah, egp,
                            esp, gre, igmp, ipip, ospf, pgm, rsvp, vrrp, ipv6-encap,
                            ipv6-frag, ipv6-icmp, ipv6-nonxt, ipv6-opts and ipv6-route.
                          maxLength: 16
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: 'write an IP protocol such as tcp, udp, icmp,
                              sctp, gre, esp or vrrp, its number from 1 to 255, or
                              "any": a service such as https is tcp with ports'
                            rule: type(self) in [int] || self in ['tcp', 'udp', 'icmp',
                              'any'] || ['anyANY', 'tcpTCP', 'udpUDP', 'icmpICMP',
                              'icmpv6ICMPV6', 'sctpSCTP', 'dccpDCCP', 'udpliteUDPLITE',
                              'ahAH', 'egpEGP', 'espESP', 'greGRE', 'igmpIGMP', 'ipipIPIP',
                              'ospfOSPF', 'pgmPGM', 'rsvpRSVP', 'vrrpVRRP', 'ipIP',
                              'hopoptHOPOPT', 'ipv6-encapIPV6-ENCAP', 'ipv6-fragIPV6-FRAG',
                              'ipv6-icmpIPV6-ICMP', 'ipv6-nonxtIPV6-NONXT', 'ipv6-optsIPV6-OPTS',
                              'ipv6-routeIPV6-ROUTE'].exists(n, size(n) == 2 * size(self)
                              && [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].all(i, i >= size(self)
                              || self.charAt(i) in [n.charAt(i), n.charAt(i + size(self))]))
                              || size(self) in [1, 2, 3] && [0, 1, 2].all(i, i >=
                              size(self) || self.charAt(i) >= '0' && self.charAt(i)
                              <= '9') && (size(self) == 1 || self.charAt(0) != '0')
                              && int(self) <= 255
                          - message: 'backends read protocol 0 (ip, hopopt) differently:
                              write "any" for every protocol'
                            rule: '!(type(self) in [int] ? self in [0] : self in [''0'',
                              ''ip'', ''iP'', ''Ip'', ''IP''] || size(self) == 6 &&
                              self.charAt(0) in [''h'', ''H''])'
                          - message: 'a protocol number runs from 1 to 255: write
                              "any" for every protocol'
                            rule: type(self) in [string] || self >= 0 && self <= 255
                        remote:
                          description: Remote is the other end of the traffic. Set
                            exactly one of its fields.
                          properties:
                            addressGroupID:
                              description: AddressGroupID is the addresses of the
                                Neutron address group with this id. It needs a config
                                with addressGroupsEnforced.
                              maxLength: 64
                              type: string
                              x-kubernetes-validations:
                              - message: write Neutron's id, a UUID, and not a name
                                rule: self.matches('^[0-9a-fA-F-]{36}$')
                            addressGroupRef:
                              description: AddressGroupRef is the addresses of an
                                AddressGroup in the same namespace. It needs a config
                                with addressGroupsEnforced.
                              properties:
                                name:
                                  description: Name of the object.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              type: object
                            cidrs:
                              description: CIDRs are prefixes or single addresses,
                                of either family.
                              items:
                                description: A CIDR is a prefix or a single address.
                                  Host bits are ignored, and a netmask may stand for
                                  the length.
                                maxLength: 49
                                type: string
                                x-kubernetes-validations:
                                - message: write an address or a CIDR, such as 192.0.2.7,
                                    192.0.2.0/24 or 2001:db8::/32
                                  rule: isCIDR(self) || isIP(self) || self.contains('/255.')
                                    || self.startsWith('::ffff:')
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                              x-kubernetes-validations:
                              - message: 'an empty list allows nothing: list a CIDR,
                                  or remove the rule'
                                rule: size(self) > 0
                            except:
                              description: Except are prefixes and addresses that
                                fqdns never stand for, whatever DNS answers.
                              items:
                                maxLength: 49
                                type: string
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            fqdns:
                              description: 'FQDNs are DNS names, which the provider
                                resolves into a rule for each address: of both families,
                                unless the rule sets ethertype, an ICMP type or an
                                IPv6 protocol.'
                              items:
                                description: An FQDN is a DNS name, with no wildcard.
                                maxLength: 253
                                pattern: ^([A-Za-z0-9_]([A-Za-z0-9_-]{0,61}[A-Za-z0-9])?\.)+[A-Za-z]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?\.?$
                                type: string
                                x-kubernetes-validations:
                                - message: write one DNS name in full, such as api.example.org,
                                    with no wildcard, scheme or port (an address goes
                                    in cidrs)
                                  rule: '!self.matches(''[*/]'')'
                                - message: write one DNS name in full, such as api.example.org,
                                    with no wildcard, scheme or port (an address goes
                                    in cidrs)
                                  rule: '!self.matches(''[: ]'')'
                                - message: write one DNS name in full, such as api.example.org,
                                    with no wildcard, scheme or port (an address goes
                                    in cidrs)
                                  rule: self.contains('.')
                                - message: write one DNS name in full, such as api.example.org,
                                    with no wildcard, scheme or port (an address goes
                                    in cidrs)
                                  rule: '!isIP(self)'
                              maxItems: 32
                              type: array
                              x-kubernetes-list-type: atomic
                              x-kubernetes-validations:
                              - message: 'an empty list allows nothing: list a name,
                                  or remove the rule'
                                rule: size(self) > 0
                            groupID:
                              description: GroupID is the members of the Neutron security
                                group with this id.
                              maxLength: 64
                              type: string
                              x-kubernetes-validations:
                              - message: write Neutron's id, a UUID, and not a name
                                rule: self.matches('^[0-9a-fA-F-]{36}$')
                            groupRef:
                              description: GroupRef is the members of a SecurityGroup
                                in the same namespace. The rule waits until that group
                                has an id, and follows it if it gets a new one.
                              properties:
                                name:
                                  description: Name of the object.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              type: object
                            self:
                              description: Self is the members of the rule's own group.
                              type: boolean
                              x-kubernetes-validations:
                              - message: 'self can only be true: for another remote,
                                  write cidrs, groupRef or groupID instead'
                                rule: self
                            tierRef:
                              description: TierRef is the members of a policy's tier.
                                The rule follows that tier's group, and allows nothing
                                unless the tier is exported to this namespace.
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
                          type: object
                          x-kubernetes-validations:
                          - message: 'remote needs one of cidrs, fqdns, self, groupRef,
                              groupID, tierRef, addressGroupRef and addressGroupID:
                              for anywhere, write cidrs: [0.0.0.0/0, "::/0"]'
                            rule: has(self.cidrs) || has(self.self) || has(self.groupRef)
                              || has(self.groupID) || has(self.fqdns) || has(self.addressGroupRef)
                              || has(self.addressGroupID) || has(self.tierRef)
                          - message: 'remote takes only one of cidrs, fqdns, self,
                              groupRef, groupID, addressGroupRef and addressGroupID:
                              write a rule for each'
                            rule: '[has(self.cidrs), has(self.self), has(self.groupRef),
                              has(self.groupID), has(self.fqdns), has(self.addressGroupRef),
                              has(self.addressGroupID)].filter(set, set).size() <=
                              1'
                          - message: 'tierRef goes with no other remote: write a rule
                              for each'
                            rule: '!has(self.tierRef) || !(has(self.cidrs) || has(self.self)
                              || has(self.groupRef) || has(self.groupID) || has(self.fqdns)
                              || has(self.addressGroupRef) || has(self.addressGroupID))'
                          - message: 'except is only for fqdns: leave the addresses
                              out of cidrs instead'
                            rule: '!has(self.except) || has(self.fqdns)'
                      required:
                      - direction
                      - name
                      - protocol
                      - remote
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .ports
                        message: 'this protocol needs ports: list them, or write ["1-65535"]
                          for all'
                        rule: 'has(self.ports) || !(type(self.protocol) in [int] ?
                          self.protocol in [6, 17, 33, 132, 136] : self.protocol.charAt(0)
                          in [''t'', ''T'', ''u'', ''U'', ''s'', ''S'', ''d'', ''D'']
                          && self.protocol.charAt(1) in [''c'', ''C'', ''d'', ''D'']
                          || self.protocol in [''6'', ''17'', ''33'', ''132'', ''136''])'
                      - fieldPath: .ports
                        message: 'only tcp, udp, sctp, dccp and udplite have ports:
                          name one of them or leave ports out (an ICMP type goes in
                          icmp.type)'
                        rule: '!has(self.ports) || (type(self.protocol) in [int] ?
                          self.protocol in [6, 17, 33, 132, 136] || self.protocol
                          < 1 || self.protocol > 255 : !(self.protocol.charAt(0) in
                          [''a'', ''A'', ''e'', ''E'', ''g'', ''G'', ''i'', ''I'',
                          ''o'', ''O'', ''p'', ''P'', ''r'', ''R'', ''v'', ''V'',
                          ''1'', ''2'', ''3'', ''4'', ''5'', ''6'', ''7'', ''8'',
                          ''9'']) || self.protocol in [''6'', ''17'', ''33'', ''132'',
                          ''136''])'
                      - fieldPath: .icmp
                        message: 'only ICMP has a type and code: set protocol to icmp,
                          or leave icmp out'
                        rule: '!has(self.icmp) || (type(self.protocol) in [int] ?
                          self.protocol in [1, 58] : self.protocol in [''1'', ''58'']
                          || size(self.protocol) > 3 && self.protocol.charAt(0) in
                          [''i'', ''I''] && (self.protocol.charAt(1) in [''c'', ''C'']
                          || size(self.protocol) == 9 && self.protocol.charAt(5) in
                          [''i'', ''I'']))'
                      - fieldPath: .ethertype
                        message: 'ethertype and remote.cidrs are of different families:
                          leave ethertype out, and it follows the CIDRs (anywhere
                          is 0.0.0.0/0 in IPv4 and ::/0 in IPv6)'
                        rule: '!has(self.ethertype) || !has(self.remote.cidrs) ||
                          self.remote.cidrs.all(c, c.contains('':'') == (self.ethertype
                          == ''IPv6''))'
                      - fieldPath: .protocol
                        message: 'this protocol exists only in IPv6: set ethertype
                          to IPv6, and list only IPv6 CIDRs'
                        rule: '!(type(self.protocol) in [int] ? self.protocol in [41,
                          43, 44, 58, 59, 60] : self.protocol in [''41'', ''43'',
                          ''44'', ''58'', ''59'', ''60''] || size(self.protocol) >
                          5 && self.protocol.charAt(0) in [''i'', ''I'']) || (has(self.ethertype)
                          ? self.ethertype == ''IPv6'' : has(self.remote.fqdns) ||
                          has(self.remote.cidrs) && self.remote.cidrs.all(c, c.contains('':'')))'
                    maxItems: 500
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  stateful:
                    description: Stateful lets replies through with no rule of their
                      own. It defaults to true. Neutron refuses to change it while
                      a port uses the group.
                    type: boolean
                  tags:
                    description: Tags are all of the group's tags, in any order.
                    items:
                      description: A Tag is a Neutron tag.
                      maxLength: 255
                      minLength: 1
                      type: string
                    maxItems: 50
                    type: array
                    x-kubernetes-list-type: atomic
                    x-kubernetes-validations:
                    - message: 'Neutron cannot store tags that differ only in case:
                        keep one of them'
                      rule: self.all(a, self.all(b, a == b || a.lowerAscii() != b.lowerAscii()))
                  unmanagedRules:
                    description: UnmanagedRules is Delete to remove rules that no
                      spec accounts for, or Report to leave them and list them in
                      the status. It defaults to Delete, except on an adopted group
                      whose spec lists no rules.
                    enum:
                    - Delete
                    - Report
                    type: string
                  updateStrategy:
                    description: UpdateStrategy is MakeBeforeBreak, the default, which
                      never cuts traffic that an edit keeps, or RevokeFirst, which
                      may, but needs no spare quota.
                    enum:
                    - MakeBeforeBreak
                    - RevokeFirst
                    type: string
                type: object
                x-kubernetes-validations:
                - fieldPath: .projectID
                  message: 'projectID cannot change, since a group cannot move: create
                    another SecurityGroup'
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
                description: AtProvider is the group as last read from Neutron.
                properties:
                  description:
                    description: Description of the group.
                    type: string
                  id:
                    description: ID of the group.
                    type: string
                  name:
                    description: Name of the group.
                    type: string
                  observedRules:
                    description: ObservedRules are the Neutron rules that no spec
                      accounts for, or all of them on an observe-only group. The first
                      1,000 are listed.
                    items:
                      description: An ObservedRule is a Neutron rule as Neutron spells
                        it.
                      properties:
                        description:
                          description: Description of the rule.
                          type: string
                        direction:
                          description: Direction is ingress or egress.
                          type: string
                        ethertype:
                          description: Ethertype is IPv4 or IPv6.
                          type: string
                        id:
                          description: ID of the rule.
                          type: string
                        portRangeMax:
                          description: PortRangeMax is the last port, or the ICMP
                            code.
                          type: integer
                        portRangeMin:
                          description: PortRangeMin is the first port, or the ICMP
                            type.
                          type: integer
                        protocol:
                          description: Protocol is a name or a number, and is absent
                            for any.
                          type: string
                        remoteAddressGroupID:
                          description: RemoteAddressGroupID is the remote address
                            group.
                          type: string
                        remoteGroupID:
                          description: RemoteGroupID is the remote security group.
                          type: string
                        remoteIPPrefix:
                          description: RemoteIPPrefix is the remote addresses. A rule
                            with no remote allows any.
                          type: string
                      required:
                      - id
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  projectID:
                    description: ProjectID is the project that owns the group.
                    type: string
                  ruleCount:
                    description: RuleCount is the number of Neutron rules in the group,
                      whoever owns them.
                    type: integer
                  rules:
                    description: Rules has the state and the Neutron ids of each entry
                      of the spec.
                    items:
                      description: NamedRuleStatus is what Neutron holds of one entry
                        of the list of rules.
                      properties:
                        blocksRevocation:
                          description: BlocksRevocation is true if an unwanted rule
                            stays in force for this one's sake.
                          type: boolean
                        ids:
                          description: IDs of the Neutron rules that it stands for.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        message:
                          description: Message says why the rule is not applied, that
                            a look-up of its names is failing, or that Neutron holds
                            another description of it.
                          type: string
                        name:
                          description: Name of the entry.
                          type: string
                        reason:
                          description: 'Reason is why the rule is not applied: Applying,
                            WaitingForReference, Drifted, Rejected or QuotaExceeded,
                            or NotFound for a SecurityGroupRule that has no group.
                            On an applied rule it says why that allows less than it
                            reads: Expired, NotExported or Blocked.'
                          type: string
                        state:
                          description: State is Applied, Pending or Rejected.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  stateful:
                    description: Stateful is absent on a cloud that has only stateful
                      groups.
                    type: boolean
                  tags:
                    description: Tags of the group, without those that record its
                      policy.
                    items:
                      type: string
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
        x-kubernetes-validations:
        - fieldPath: .spec.forProvider.name
          message: 'this defaults to metadata.name, and Neutron reserves the name
            default: set another, or set import: {name: default} to manage the project''s
            own default group'
          rule: self.metadata.name != 'default' || has(self.spec.forProvider.name)
            && size(self.spec.forProvider.name) > 0 || has(self.spec.forProvider.__import__)
        - fieldPath: .spec.forProvider.import
          message: 'import cannot be added or changed once the object has a group,
            though it can be removed: create another SecurityGroup to adopt another
            group'
          rule: '!has(self.spec.forProvider.__import__) || !oldSelf.?status.?atProvider.?id.hasValue()
            || has(oldSelf.spec.forProvider.__import__) && self.spec.forProvider.__import__
            == oldSelf.spec.forProvider.__import__'
    served: true
    storage: true
    subresources:
      status: {}
