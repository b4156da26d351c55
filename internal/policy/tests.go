package policy

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A test is one of the policy's, with its names resolved.
type test struct {
	at   *field.Path
	spec v1alpha1.Test
	question
}

func (t test) deny() bool { return t.spec.Expect == v1alpha1.ActionDeny }

// resolveTests checks how each test is written, and returns the sound ones.
func (c *compiler) resolveTests(m *Model, specs []v1alpha1.Test) []test {
	var tests []test
	for i, t := range specs {
		if c.exhausted {
			return nil
		}
		at, before := c.policy.root.Child("tests").Index(i), c.errors
		checkEnum(c, at.Child("expect"), cmp.Or(t.Expect, `""`), v1alpha1.ActionAllow, v1alpha1.ActionDeny)
		asked := c.resolveFamilies(at.Child("ipFamilies"), t.IPFamilies, nil)
		q, faults := m.resolve(&c.reporter, Question{From: string(t.From), To: string(t.To), Service: string(t.Service), Families: asked})
		for _, f := range faults {
			c.errorf(at.Child(f.Field), "%v", f.Err)
		}
		if c.spend(at, stepsPerOperation*(len(t.From)+len(t.To))) && c.errors == before && c.spend(at, q.cost()) {
			tests = append(tests, test{at, t, q})
		}
	}
	return tests
}

// runTests comes before followSubnets, so that a policy passes or fails alike in every cloud.
func (c *compiler) runTests(tests []test) {
	withFixed, without := newModel(c, nil), newModel(c, nil)
	without.onlyWritten = true
	for _, t := range tests {
		switch {
		case c.exhausted, t.needsSubnets(c.families):
		case t.countsFixed():
			c.runTest(withFixed, t.at, t.spec, t.question)
		default:
			c.runTest(without, t.at, t.spec, t.question)
		}
	}
}

// cost is that of finding the hosts' addresses, and of reading their rules for each span.
func (q question) cost() int {
	n := 0
	for _, t := range slices.Concat(q.from.tiers, q.to.tiers) {
		n += t.size + t.subnets.Size()
		for s := range t.eachSide() {
			n += len(s.clauses)
		}
	}
	spans := 0
	for _, f := range slices.Concat(q.asked, q.extra) {
		spans += len(*q.spans.in(f))
	}
	return q.from.Addresses.Size() + q.to.Addresses.Size() + (n+stepsPerOperation)*spans*max(len(q.from.names), len(q.to.names), 1)
}

func (c *compiler) runTest(m *Model, at *field.Path, t v1alpha1.Test, q question) {
	answer, err := m.answer(q, func(steps int) bool { return c.spend(at, steps) })
	if err != nil {
		c.errorf(at, "%v", err)
		return
	}
	i := slices.IndexFunc(answer.Cases, func(k Case) bool { return k.Allowed != (t.Expect == v1alpha1.ActionAllow) })
	name := "the test"
	if t.Name != "" {
		name = fmt.Sprintf("test %q", t.Name)
	}
	if i < 0 {
		c.checkReplies(at, name, q, answer)
		return
	}
	k := answer.Cases[i]
	var reasons []string
	for _, end := range []struct {
		name string
		Decision
	}{{"out of", k.Egress}, {"into", k.Ingress}} {
		if end.Tier != "" && end.Allowed == k.Allowed {
			reasons = append(reasons, end.name+" "+end.String())
		}
	}
	verdict, hint := "denied", ""
	if k.Allowed {
		verdict = "allowed"
	}
	for _, h := range []*host{q.from, q.to} {
		if k.Partly && h.assumed.In(k.Family).Equal(traffic.Everywhere(k.Family)) {
			hint = fmt.Sprintf("; %q may be at any address, unless its tier has subnets", h.text)
		}
	}
	c.errorf(at, "%s expects %s, but %s from %s to %s is %s in %s (%s%s): change the flows, or the test",
		name, t.Expect, k.Example.Service, q.from.at(k.Example.From), q.to.at(k.Example.To), verdict, k.Family, strings.Join(reasons, "; "), hint)
}

// checkReplies fails a test whose connections open, and then get no answer. Such a
// connection does not count as denied either, since its first packet arrives.
func (c *compiler) checkReplies(at *field.Path, name string, q question, answer Answer) {
	for _, k := range answer.Cases {
		if r := k.Unanswered(); r != nil {
			c.errorf(at, "%s expects Allow, but %s passes only one way in %s, since its reply %s from %s to %s is denied (stateless %s): change the flows, or the test",
				name, k.Service, k.Family, r.Example.Service, q.to.at(r.Example.From), q.from.at(r.Example.To), r.Decision)
			return
		}
	}
}

// at names the host, with one of its addresses if it has several.
func (h *host) at(a netip.Addr) string {
	if !a.IsValid() || strings.HasSuffix(h.text, a.String()) {
		return h.text
	}
	return fmt.Sprintf("%s (%s)", h.text, a)
}
