package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// A PortPolicy is what a policy says of its ports, with its names resolved.
type PortPolicy struct {
	// Tiers are the kinds of host. A port is in each tier whose group it carries.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=400
	Tiers []PolicyTier `json:"tiers"`

	// Networks are those that flows and tests name.
	// +optional
	// +listType=atomic
	Networks []PolicyNetwork `json:"networks,omitempty"`

	// Flows are the Deny flows, and the Allow flows that rank before one, in order of rank.
	// +optional
	// +listType=atomic
	Flows []PolicyFlow `json:"flows,omitempty"`

	// Tests are the policy's tests, once for each IP family.
	// +optional
	// +listType=atomic
	Tests []PolicyTest `json:"tests,omitempty"`

	// References are what the tiers allow with those of other policies, whose rules must allow it too.
	// +optional
	// +listType=atomic
	References []PolicyReference `json:"references,omitempty"`

	// Guardrails has, by name, a digest of each ClusterGuardrails that the policy was compiled under.
	// +optional
	// +mapType=atomic
	Guardrails map[string]string `json:"guardrails,omitempty"`
}

// A PolicyTier is the ports that carry one group.
type PolicyTier struct {
	// Name of the tier.
	Name string `json:"name"`

	// GroupRef is the tier's SecurityGroup.
	GroupRef Reference `json:"groupRef"`

	// Subnets hold every fixed address of the selected ports, in the families listed.
	// +optional
	// +listType=atomic
	Subnets []string `json:"subnets,omitempty"`

	// VirtualIPs are addresses that move between the ports.
	// +optional
	// +listType=atomic
	VirtualIPs []string `json:"virtualIPs,omitempty"`

	// FollowsSubnets is true if the tier has rules for the resolvers or the DHCP servers of
	// its ports' subnets. The provider then reports those subnets.
	// +optional
	FollowsSubnets bool `json:"followsSubnets,omitempty"`

	// ReadySubnetIDs are the subnets that the group has those rules for. Unless the mode is
	// Additive, a port on any other stays as it is until then.
	// +optional
	// +listType=atomic
	ReadySubnetIDs []string `json:"readySubnetIDs,omitempty"`

	// Leaving is true for a removed tier that an edit still needs. It will get no rules for
	// other subnets, so a port there is not given its group, and does not wait for it if it has another.
	// +optional
	Leaving bool `json:"leaving,omitempty"`
}

// A PolicyNetwork is hosts outside the tiers. It has one field beside its name.
type PolicyNetwork struct {
	// Name is not that of a tier, and is not a prefix.
	Name string `json:"name"`

	// CIDRs are prefixes of either family.
	// +optional
	// +listType=atomic
	CIDRs []string `json:"cidrs,omitempty"`

	// FQDNs are DNS names.
	// +optional
	// +listType=atomic
	FQDNs []string `json:"fqdns,omitempty"`

	// GroupRef is the members of a SecurityGroup.
	// +optional
	GroupRef *Reference `json:"groupRef,omitempty"`

	// GroupID is the members of a Neutron security group.
	// +optional
	GroupID string `json:"groupID,omitempty"`

	// TierRef is the members of another policy's tier.
	// +optional
	TierRef *TierReference `json:"tierRef,omitempty"`

	// AddressGroupID is the addresses of a Neutron address group.
	// +optional
	AddressGroupID string `json:"addressGroupID,omitempty"`
}

// A PolicyFlow is what one flow says of some tiers, in one direction and one family.
type PolicyFlow struct {
	// Name of the flow.
	Name string `json:"name"`

	// Deny is true for a Deny flow.
	// +optional
	Deny bool `json:"deny,omitempty"`

	// Tiers are those whose rules the flow binds.
	// +listType=atomic
	Tiers []string `json:"tiers"`

	// Direction is ingress if the tiers accept the connections, and egress if they open them.
	Direction Direction `json:"direction"`

	// Ethertype is the IP family.
	Ethertype Ethertype `json:"ethertype"`

	PolicyTraffic `json:",inline"`
}

// A PolicyReference is what one tier allows with another policy's, in one direction and one family.
type PolicyReference struct {
	// Tier is the policy's own.
	Tier string `json:"tier"`

	// TierRef is the other.
	TierRef TierReference `json:"tierRef"`

	// Direction is ingress if the policy's own tier accepts the connections, and egress if it opens them.
	Direction Direction `json:"direction"`

	// Ethertype is the IP family.
	Ethertype Ethertype `json:"ethertype"`

	// Services are literals such as tcp/22.
	// +listType=atomic
	Services []string `json:"services"`
}

// PolicyTraffic is some services, and the hosts at their far end.
type PolicyTraffic struct {
	// Peers are tiers, networks and prefixes.
	// +listType=atomic
	Peers []string `json:"peers"`

	// Services are literals such as tcp/22.
	// +listType=atomic
	Services []string `json:"services"`
}

// A PolicyTest is the verdict that some connections of one family must get.
type PolicyTest struct {
	// Name is the test's own, or else its place, as in spec.tests[0].
	Name string `json:"name"`

	// Deny is true if no connection may pass, and false if all must.
	// +optional
	Deny bool `json:"deny,omitempty"`

	// Ethertype is the IP family.
	Ethertype Ethertype `json:"ethertype"`

	// From opens the connections.
	From PolicyHost `json:"from"`

	// To accepts them.
	To PolicyHost `json:"to"`

	// Services are literals such as tcp/22.
	// +listType=atomic
	Services []string `json:"services"`

	// Except is traffic out of from that the test passes over: that of essentials.
	// +optional
	// +listType=atomic
	Except []PolicyTraffic `json:"except,omitempty"`

	// ExpiresAt is when a flow ends that the test may rely on. It is not checked after that.
	// +optional
	ExpiresAt *metav1.Time `json:"expiresAt,omitempty"`
}

// A PolicyHost is one end of a test.
type PolicyHost struct {
	// Tiers picks the ports that are in all of them. With none, the host is in no tier.
	// +optional
	// +listType=atomic
	Tiers []string `json:"tiers,omitempty"`

	// At is a network or a prefix. With tiers it is a prefix, and narrows the ports to
	// their addresses in it.
	// +optional
	At string `json:"at,omitempty"`
}

// PortPolicyObservation is what the ports and their groups say of a policy.
type PortPolicyObservation struct {
	// Subnets are those of the ports of the tiers that follow subnets, in order of id.
	// +optional
	// +listType=atomic
	Subnets []SubnetObservation `json:"subnets,omitempty"`

	// UnconfirmedGroupIDs are the tiers' groups that were restored or found again, and wait
	// for their policy to confirm them. Subnets has those of their ports.
	// +optional
	// +listType=atomic
	UnconfirmedGroupIDs []string `json:"unconfirmedGroupIDs,omitempty"`

	// References are the tiers of other policies that the rules name.
	// +optional
	// +listType=atomic
	References []ReferenceStatus `json:"references,omitempty"`

	// Dependents are the first 50 references that others make to the policy's tiers, the broken ones first.
	// +optional
	// +listType=atomic
	Dependents []Dependent `json:"dependents,omitempty"`

	// Shares are what the dependents in other projects need.
	// +optional
	// +listType=atomic
	Shares []Share `json:"shares,omitempty"`

	// Enforcement is the last verdict. It stays as it is while groups or ports are being changed.
	// +optional
	Enforcement *Enforcement `json:"enforcement,omitempty"`
}

// A SubnetObservation is where the hosts of a subnet find the cloud's services.
type SubnetObservation struct {
	// ID of the subnet.
	ID string `json:"id"`

	// CIDR is its prefix. It is absent if the login cannot read the subnet.
	// +optional
	CIDR string `json:"cidr,omitempty"`

	// Tiers have a port on it: one that carries the tier's group, or is selected for it.
	// +listType=atomic
	Tiers []string `json:"tiers"`

	// Resolvers are the DNS servers that it names.
	// +optional
	// +listType=atomic
	Resolvers []string `json:"resolvers,omitempty"`

	// DHCPServers are where its IPv4 hosts renew their leases.
	// +optional
	// +listType=atomic
	DHCPServers []string `json:"dhcpServers,omitempty"`

	// DHCPAgents are those of the DHCP servers that also answer DNS where a subnet names no resolver.
	// +optional
	// +listType=atomic
	DHCPAgents []string `json:"dhcpAgents,omitempty"`
}

// Enforcement says whether a policy holds on its ports.
type Enforcement struct {
	// ObservedGeneration is that of the attachment that was judged.
	ObservedGeneration int64 `json:"observedGeneration"`

	// GroupGenerations has, by name, the generation of each tier's SecurityGroup that was judged.
	// +optional
	GroupGenerations map[string]int64 `json:"groupGenerations,omitempty"`

	// Violations are the first 10 ways in which the policy does not hold. With none, it holds.
	// +optional
	// +listType=atomic
	Violations []Violation `json:"violations,omitempty"`
}

// A ViolationReason is a way in which a policy does not hold.
type ViolationReason string

// The reasons of violations.
const (
	// ViolationUnfiltered means that no group filters a selected port.
	ViolationUnfiltered ViolationReason = "PortUnfiltered"
	// ViolationTest means that a test fails on real ports.
	ViolationTest ViolationReason = "TestFailed"
	// ViolationDeny means that a connection passes which a flow denies.
	ViolationDeny ViolationReason = "DenyBypassed"
	// ViolationOpen means that a selected port passes more than its tiers allow.
	ViolationOpen ViolationReason = "PortOpen"
	// ViolationGuardrail means that a port passes a blocked address, or is open beyond a limit on exposure.
	ViolationGuardrail ViolationReason = "GuardrailBroken"
	// ViolationUnreadable means that a port has a group or a rule that cannot be read.
	ViolationUnreadable ViolationReason = "GroupUnreadable"
	// ViolationOutsideSubnets means that a selected port lies outside its tier's subnets.
	ViolationOutsideSubnets ViolationReason = "OutsideSubnets"
	// ViolationServerUnknown means that Nova does not tell whether a port is selected.
	ViolationServerUnknown ViolationReason = "ServerUnknown"
	// ViolationStaleGroup means that a port carries a group that the policy once had, and has lost track of.
	ViolationStaleGroup ViolationReason = "StaleGroup"
)

// A Violation is one way in which a policy does not hold on a port.
type Violation struct {
	// Reason is PortUnfiltered, TestFailed, DenyBypassed, PortOpen, GuardrailBroken, GroupUnreadable, OutsideSubnets, ServerUnknown or StaleGroup.
	Reason ViolationReason `json:"reason"`

	// PortID is the port.
	PortID string `json:"portID"`

	// GroupID is the group at fault, if one is.
	// +optional
	GroupID string `json:"groupID,omitempty"`

	// RuleID is the rule at fault, if one is.
	// +optional
	RuleID string `json:"ruleID,omitempty"`

	// Flow is the Deny that does not hold, for DenyBypassed.
	// +optional
	Flow string `json:"flow,omitempty"`

	// Message names them, one connection that shows it, and the way out.
	Message string `json:"message"`
}
