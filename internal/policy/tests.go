package policy

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A test is one of the policy's, with its names resolved.
type test struct {
	at   *field.Path
	spec v1alpha1.Test
	question
	// expires is when it is no longer checked on the real ports, if ever.
	expires time.Time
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
			tests = append(tests, test{at: at, spec: t, question: q})
		}
	}
	return tests
}

// runTests returns the tests that must also hold on the real ports. It comes before followSubnets,
// so that a policy passes or fails alike in every cloud.
//
// Neither time nor a baseline's Deny fails an Allow test. Where they would, it is only left out.
func (c *compiler) runTests(tests []test) []test {
	models := map[view]*Model{}
	run := func(r *reporter, t test, withExpired bool) {
		v := view{onlyWritten: !t.countsFixed(), withExpired: withExpired}
		if models[v] == nil {
			models[v] = newModel(c, nil, nil)
			models[v].view = v
		}
		if !c.exhausted && !t.needsSubnets(c.families) {
			c.runTest(r, models[v], t)
		}
	}
	restricted := c.denies && c.Env.denies()
	var kept []test
	for _, t := range tests {
		if !restricted {
			run(&c.reporter, t, !t.deny())
		}
		var ended bool
		var trial reporter
		if !t.deny() {
			if t.expires, ended = c.firstExpiry(t); ended || restricted {
				run(&trial, t, false)
			}
		}
		if trial.errors == 0 {
			kept = append(kept, t)
		} else if !ended {
			c.restrict(v1alpha1.RestrictionDenied, "the baseline denies some of what %s expects to pass, so that test is not checked on the real ports", t.at)
		}
	}
	return kept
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

func (c *compiler) runTest(r *reporter, m *Model, resolved test) {
	at, t, q := resolved.at, resolved.spec, resolved.question
	q.from.model, q.to.model = m, m // It is the test's own view of the rules.
	answer, err := m.answer(q, func(steps int) bool { return c.spend(at, steps) })
	if err != nil {
		r.errorf(at, "%v", err)
		return
	}
	i := slices.IndexFunc(answer.Cases, func(k Case) bool { return k.Allowed != (t.Expect == v1alpha1.ActionAllow) })
	name := "the test"
	if t.Name != "" {
		name = fmt.Sprintf("test %q", t.Name)
	}
	if i < 0 {
		r.checkReplies(at, name, q, answer)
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
	r.errorf(at, "%s expects %s, but %s from %s to %s is %s in %s (%s%s): change the flows, or the test",
		name, t.Expect, k.Example.Service, q.from.at(k.Example.From), q.to.at(k.Example.To), verdict, k.Family, strings.Join(reasons, "; "), hint)
}

// checkReplies fails a test whose connections open, and then get no answer. Such a
// connection does not count as denied either, since its first packet arrives.
func (r *reporter) checkReplies(at *field.Path, name string, q question, answer Answer) {
	for _, k := range answer.Cases {
		if reply := k.Unanswered(); reply != nil {
			r.errorf(at, "%s expects Allow, but %s passes only one way in %s, since its reply %s from %s to %s is denied (stateless %s): change the flows, or the test",
				name, k.Service, k.Family, reply.Example.Service, q.to.at(reply.Example.From), q.from.at(reply.Example.To), reply.Decision)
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
