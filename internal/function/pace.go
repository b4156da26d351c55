package function

import (
	"slices"
	"time"

	xrdv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/crossplane/function-sdk-go/response"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// Crossplane gives each composite a circuit breaker. Every write to the composite or
// a composed resource costs two of its 100 tokens, and one comes back each second. Once they are
// spent it drops events, and an edit, a revocation too, waits for the response's TTL.
// This file keeps the writes few, and that wait short.
const (
	// cooldown is how long a breaker stays open by default, with some room. Responsive
	// stays False after that, until the next event closes the breaker and is let through.
	cooldown = 6 * time.Minute
	// halfOpen is how often an open breaker lets an event through, with some room.
	halfOpen = 32 * time.Second
	// steadyFor is how long news of mere progress may be kept back.
	steadyFor = 10 * time.Second
	// stalledAfter is how long an edit may make no progress before what it holds back is news.
	stalledAfter = time.Minute

	quickTTL = 500 * time.Millisecond
	// politeTTL has an edit land within five seconds, though Crossplane adds up to a tenth.
	politeTTL = 4250 * time.Millisecond
	slowTTL   = 30 * time.Second

	// Each run has Crossplane apply every object again. These bound how many
	// applies a second, and at once, the shorter TTLs may cause over all composites.
	appliesPerSecond, appliesAtOnce = 20, 200
)

// A ttlLimiter chooses TTLs: short ones for a few composites, and longer ones when so
// many want them that the API server would slow down.
type ttlLimiter struct {
	throttled, applying *rate.Limiter
	// requests has the last sighting of each composite whose breaker is open.
	requests *cache.Expiring
}

// A sighting is the tag of a request, which changes with anything in it, and when it first came.
type sighting struct {
	tag   string
	since time.Time
}

func newTTLLimiter() ttlLimiter {
	return ttlLimiter{rate.NewLimiter(appliesPerSecond, appliesAtOnce), rate.NewLimiter(appliesPerSecond, appliesAtOnce), cache.NewExpiring()}
}

// rested reports whether nothing has happened to a composite for so long that its breaker lets the next event through.
func (p ttlLimiter) rested(now time.Time, xr *composite, tag string) bool {
	found, _ := p.requests.Get(xr.UID)
	if last, ok := found.(sighting); ok && last.tag == tag {
		return now.Sub(last.since) > halfOpen
	}
	p.requests.Set(xr.UID, sighting{tag, now}, cooldown)
	return false
}

// ttl returns how soon Crossplane is to run the function again, event or not.
func (p ttlLimiter) ttl(now time.Time, xr *composite, tag string, children int, applying bool) time.Duration {
	responsive := xr.Status.GetCondition(xrdv1.TypeResponsive)
	open, since := responsive.Status == corev1.ConditionFalse, responsive.LastTransitionTime.Time
	recent := open && now.Sub(since) < cooldown
	switch {
	// An event that changes nothing in the request, such as another step's, may still take that turn.
	case recent && p.rested(now, xr, tag):
		return slowTTL
	case recent && applying && p.throttled.AllowN(now, children+1):
		return quickTTL
	case recent, open && (applying || since.IsZero()):
		return politeTTL
	// Events still come, and so does the one that opens the breaker. This is for the news that was kept back.
	case applying && p.applying.AllowN(now, children+1):
		return steadyFor
	case applying:
		return slowTTL
	}
	return response.DefaultTTL
}

// stalled reports whether a policy has long been waiting for the same thing, though nothing
// has failed. Crossplane renews the time of Ready with each edit and each new list of unready
// children. That of PolicyApplied will not do: telling of the stall would renew it.
func (xr *composite) stalled(now time.Time) bool {
	last, ready := xr.Status.GetCondition(v1alpha1.TypePolicyApplied), xr.Status.GetCondition(xpv2.TypeReady)
	return last.Reason == v1alpha1.ReasonApplying && ready.Status == corev1.ConditionFalse && now.Sub(ready.LastTransitionTime.Time) > stalledAfter
}

// unanswered reports whether a policy has long been applied, and has not become Ready.
func (xr *composite) unanswered(now time.Time) bool {
	last, ready := xr.Status.GetCondition(v1alpha1.TypePolicyApplied), xr.Status.GetCondition(xpv2.TypeReady)
	return last.Reason == v1alpha1.ReasonApplied && ready.Status == corev1.ConditionFalse &&
		min(now.Sub(last.LastTransitionTime.Time), now.Sub(ready.LastTransitionTime.Time)) > stalledAfter
}

// debounce returns the message and the tiers to report while a policy is being applied:
// those that the composite has, if they are recent and say nothing better than is so.
func (xr *composite) debounce(now time.Time, message string, tiers []v1alpha1.TierStatus) (string, []v1alpha1.TierStatus) {
	last := xr.Status.GetCondition(v1alpha1.TypePolicyApplied)
	behind := func(was, is v1alpha1.TierStatus) bool {
		return was.Name == is.Name && was.Rules == is.Rules && (was.GroupID == "" || was.GroupID == is.GroupID) && (!was.Ready || is.Ready)
	}
	// A new message renews the time.
	if last.Reason == v1alpha1.ReasonApplying && now.Sub(last.LastTransitionTime.Time).Abs() < steadyFor && slices.EqualFunc(xr.Status.Tiers, tiers, behind) {
		return last.Message, xr.Status.Tiers
	}
	return message, tiers
}
