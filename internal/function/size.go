package function

import (
	"encoding/json"
	"fmt"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

// maxRequestMiB is the default of --max-recv-message-size.
const maxRequestMiB = 32

// What goes beyond one of these fails later, and with no word to the claim.
const (
	// maxResponseBytes leaves room for the status and for later steps in the 4 MiB that
	// Crossplane accepts.
	maxResponseBytes = 3 << 20
	// maxObservedBytes leaves room for the rest of a request. One that is too large
	// never arrives, so not even the edit that corrects it would be seen.
	maxObservedBytes = (maxRequestMiB - 8) << 20
	// maxObjectBytes leaves room for conditions, references and annotations in etcd's 1.5 MiB.
	maxObjectBytes = 1350 << 10
)

// What the API server and the provider add to a spec.
const (
	// itemBytes is the managedFields of one item of a keyed list.
	itemBytes = 200
	// tierBytes is a tier's references and status in the composite, with their managedFields.
	tierBytes = 600
	// entryBytes is an entry's managedFields, and its status with a short message.
	entryBytes = 550
	// idBytes is the id of one Neutron rule in a status.
	idBytes = 40
	// listedRuleBytes is one of a status's observedRules, of which there are up to maxListedRules.
	listedRuleBytes, maxListedRules = 400, 1000
	// verdictBytes is an attachment's violations, and subnetBytes one of its subnets.
	verdictBytes, subnetBytes = 20 << 10, 400
	// judgedBytes is what an attachment's status has for one tier: its group's generation, and its name in a few subnets.
	judgedBytes = 300
	// referenceBytes is a reference or a dependent in a status, which lists up to maxDependents of the latter.
	referenceBytes, maxDependents = 250, 50
	// childBytes is a composed resource's metadata and conditions.
	childBytes = 4 << 10
)

// checkSize reports a policy that could not be stored, sent or read back.
func (c composer) checkSize(req *fnv1.RunFunctionRequest, children []composedResource) (policy.Findings, error) {
	var findings policy.Findings
	check := func(path, what string, size, most int, remedy string) {
		if size > most {
			findings = append(findings, invalid(path, fmt.Sprintf("%s would take about %d KiB, and may take %d KiB: %s", what, size>>10, most>>10, remedy)))
		}
	}
	raw, err := json.Marshal(c.spec)
	if err != nil {
		return nil, fmt.Errorf("cannot measure the spec: %w", err)
	}
	items := len(c.spec.Tiers) + len(c.spec.Flows) + len(c.spec.Networks) + len(c.spec.Services)
	check("spec", "in etcd, the policy with its status", len(raw)+items*itemBytes+len(c.spec.Tiers)*tierBytes+maxMessage, maxObjectBytes, "split the policy")

	response, observed := proto.Size(req.GetDesired())+proto.Size(req.GetContext()), 0
	for _, ch := range children {
		size := proto.Size(ch.desired)
		response += size
		size += addedBytes(ch)
		if ch.kind == attachmentKind {
			size += referenceBytes*(maxDependents+len(c.spec.Networks)) + verdictBytes + len(c.subnets)*subnetBytes + len(c.spec.Tiers)*judgedBytes
		}
		observed += size
		if size <= maxObjectBytes {
			continue
		}
		if ch.kind == attachmentKind {
			check("spec.tiers", "in etcd, the PortAttachment", size, maxObjectBytes, "select ports by tag in place of ids, name fewer addresses in tests and Deny flows, or split the policy")
		} else {
			check(c.tierPath(ch.tier), fmt.Sprintf("in etcd, the %s of tier %q", ch.kind.name, ch.tier), size, maxObjectBytes, "name fewer addresses or ports, or split the tier")
		}
	}
	check("spec", "in the function's response, the composed resources", response, maxResponseBytes, "split the policy")
	check("spec", "in Crossplane's request, the composed resources with their statuses", observed, maxObservedBytes, "split the policy")
	return findings, nil
}

// addedBytes estimates how much a composed resource grows once it is stored and applied.
func addedBytes(ch composedResource) int {
	if a, ok := ch.want.(*neutron.PortAttachment); ok {
		const listedPorts = 32
		return childBytes + len(a.Spec.ForProvider.Targets)*(entryBytes+listedPorts*idBytes)
	}
	sg, ok := ch.want.(*neutron.SecurityGroup)
	if !ok {
		return childBytes
	}
	// The spec is counted and not the tier, since a step of an edit has kept entries too.
	entries, rules := sg.Spec.ForProvider.Rules, 0
	for _, e := range entries {
		if e.Remote.FQDNs == nil {
			rules += max(len(e.Remote.CIDRs), 1) * max(len(e.Ports), 1)
		}
	}
	size := childBytes + len(entries)*entryBytes + rules*idBytes
	// An observed group lists its own rules too.
	if !plan.Allows(ch.want.GetManagementPolicies(), xpv2.ManagementActionUpdate) {
		size += min(rules, maxListedRules) * listedRuleBytes
	}
	return size
}
