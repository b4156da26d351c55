package fqdn

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

const grace = 10 * time.Minute

var (
	api   = Question{Name: "api.example.org", Family: rule.IPv4}
	start = time.Unix(1e9, 0)
)

// answer reads addresses, or "fail".
func answer(text string) Answer {
	if text == "fail" {
		return Answer{Failure: "no answer"}
	}
	var a Answer
	for word := range strings.FieldsSeq(text) {
		a.Addresses = append(a.Addresses, netip.MustParseAddr(word))
	}
	return a
}

func hosts(first, n int) (a Answer) {
	for i := first; i < first+n; i++ {
		a.Addresses = append(a.Addresses, netip.AddrFrom4([4]byte{10, 0, byte(i >> 8), byte(i)}))
	}
	return a
}

func TestLearn(t *testing.T) {
	const a, b, both = "192.0.2.1", "192.0.2.2", "192.0.2.1 192.0.2.2"
	type step struct {
		minute       int
		answer, want string
		changed      bool
	}
	cases := map[string][]step{
		"GraceRunsFromTheFirstAnswerWithout": {{0, a, a, true}, {60, b, both, true}, {69, b, both, false}, {70, b, b, true}},
		"AReturnEndsTheGrace":                {{0, a, a, true}, {1, b, both, true}, {9, a, both, false}, {15, b, both, false}, {24, b, both, false}, {25, b, b, true}},
		"OrderAndRepeatsAreNoChange":         {{0, both, both, true}, {1, b + " " + both, both, false}},
		"FailureKeepsAll":                    {{0, a, a, true}, {1, b, both, true}, {2, "fail", both, true}, {999, "fail", both, false}, {1000, b, b, true}},
		"ANameThatIsGoneLosesItsAddresses":   {{0, a, a, true}, {1, "", a, true}, {11, "", "", true}, {12, a, a, true}},
		"OnlyHostsOfTheFamily":               {{0, "0.0.0.0 2001:db8::1 ::ffff:192.0.2.2 " + a, a, true}},
	}
	for name, steps := range cases {
		t.Run(name, func(t *testing.T) {
			cache := Cache{}
			for _, s := range steps {
				changed := cache.Learn(api, answer(s.answer), start.Add(time.Duration(s.minute)*time.Minute), grace)
				if got := cache[api].Addresses(); changed != s.changed || !slices.Equal(got, answer(s.want).Addresses) {
					t.Fatalf("minute %d: want [%s] and changed %t, got %v and %t", s.minute, s.want, s.changed, got, changed)
				}
			}
		})
	}
}

func TestLimits(t *testing.T) {
	cache := Cache{}
	expect := func(why string, minute int, a, want Answer, overflows bool) {
		t.Helper()
		cache.Learn(api, a, start.Add(time.Duration(minute)*time.Minute), grace)
		if r := cache[api]; r.Overflows != overflows || !slices.Equal(r.Addresses(), want.Addresses) {
			t.Fatalf("%s: got %v, overflows %t", why, r.Addresses(), r.Overflows)
		}
	}
	expect("the lowest of too many", 0, hosts(100, 70), hosts(100, 64), true)
	expect("those allowed keep their place", 1, hosts(0, 200), hosts(100, 64), true)
	expect("graces fill what is free", 2, hosts(110, 54), hosts(100, 64), false)
	expect("the longest gone make room", 3, hosts(120, 54), hosts(110, 64), false)

	total := MaxPerQuestion
	for i := range MaxNames {
		q := Question{Name: fmt.Sprint("n", i), Family: rule.IPv4}
		cache.Learn(q, hosts(0, MaxPerQuestion), start, grace)
		total += len(cache[q].Addresses())
	}
	if total != MaxPerBook {
		t.Errorf("want %d addresses in all, got %d", MaxPerBook, total)
	}
}

func TestDue(t *testing.T) {
	cache, last := Cache{}, answer("192.0.2.2")
	last.Expires = start.Add(time.Hour)
	cache.Learn(api, answer("192.0.2.1"), start, grace)
	if got := cache.Due(api, last, grace); !got.Equal(last.Expires) {
		t.Errorf("want the answer's expiry, got %v", got)
	}
	cache.Learn(api, last, start, grace)
	if got := cache.Due(api, last, grace); !got.Equal(start.Add(grace)) {
		t.Errorf("want the end of the grace, got %v", got)
	}
	last.Failure = "no answer"
	if got := cache.Due(api, last, grace); !got.Equal(last.Expires) {
		t.Errorf("a failure ends no grace: want its expiry, got %v", got)
	}
}

func TestSaveAndLoad(t *testing.T) {
	cache, questions := Cache{}, []Question{}
	for name, answers := range map[string][]string{"a": {"192.0.2.2 192.0.2.1"}, "emptied": {"192.0.2.1", ""}, "none": {""}, "failed": {"fail"}} {
		q := Question{Name: name, Family: rule.IPv4}
		for _, a := range answers {
			cache.Learn(q, answer(a), start, 0)
		}
		questions = append(questions, q)
	}
	const want = `{"a/A":"192.0.2.1 192.0.2.2","emptied/A":"-","none/A":""}`
	if got := cache.Save(); got != want {
		t.Fatalf("want %s, got %s", want, got)
	}
	loaded := Load(want, questions)
	for q, r := range cache {
		if r.Failure = ""; !r.equal(loaded[q]) {
			t.Errorf("%s: want %+v, got %+v", q.Name, r, loaded[q])
		}
	}

	for text, want := range map[string]string{
		`not JSON`:                   "",
		`{"other.org/A":"10.0.0.1"}`: "",
		`{"api.example.org/A":"0.0.0.0/0 0.0.0.0 ::1 10.0.0.1"}`: `{"api.example.org/A":"10.0.0.1"}`,
	} {
		if got := Load(text, []Question{api}).Save(); got != want {
			t.Errorf("%s: want %q, got %q", text, want, got)
		}
	}
}
