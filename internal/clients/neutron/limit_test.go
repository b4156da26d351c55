package neutron

import (
	"context"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-neutron/provider-neutron/cluster/lab/sim"
	"github.com/provider-neutron/provider-neutron/internal/clients/credentials"
)

// A crowd is clients of one limiter. Their requests reach the simulator with no
// network between, whatever the host, so the test's clock can be a fake.
type crowd struct {
	t       *testing.T
	limiter *Limiter
	cloud   *sim.Cloud

	mu sync.Mutex
	// sent counts requests to Neutron by the name that they ask for.
	sent map[string]int
}

func newCrowd(t *testing.T, limits ...string) *crowd {
	t.Helper()
	return &crowd{t: t, limiter: NewLimiter(must(ParseLimits(limits))(t)), cloud: sim.New(), sent: map[string]int{}}
}

func (c *crowd) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body == nil {
		req.Body = http.NoBody
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if name := req.URL.Query().Get("name"); name != "" {
		c.sent[name]++
	}
	w := httptest.NewRecorder()
	c.cloud.ServeHTTP(w, req)
	return w.Result(), req.Context().Err()
}

// client has a time-out that is shorter than most waits.
func (c *crowd) client(origin string) *Client {
	client := must(New(credentials.Credentials{
		AuthURL: "https://keystone.test" + sim.IdentityPath + "/v3/", NetworkEndpoint: origin + sim.NetworkPath + "/v2.0/", Password: "demo-password",
		User: credentials.Name{Name: "demo", DomainID: "default"}, Project: credentials.Name{Name: "demo", DomainID: "default"},
	}, 50*time.Millisecond, WithLimiter(c.limiter)))(c.t)
	client.neutron.HTTPClient.Transport, client.auth.keystone.HTTPClient.Transport = c, c
	return client
}

func ask(ctx context.Context, client *Client, name string) error {
	_, err := client.ListGroups(ctx, Query{ProjectID: "p", Name: name})
	return err
}

// flood starts so many requests at once, and returns once all have gone or are waiting.
func (c *crowd) flood(ctx context.Context, origin, name string, n int) {
	client := c.client(origin)
	for range n {
		go func() {
			if err := ask(ctx, client, name); err != nil && ctx.Err() == nil {
				c.t.Errorf("want a request to wait, got %v", err)
			}
		}()
	}
	synctest.Wait()
}

func (c *crowd) wantAfter(d time.Duration, want map[string]int) {
	c.t.Helper()
	time.Sleep(d + time.Millisecond)
	synctest.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	if diff := cmp.Diff(want, maps.Clone(c.sent)); diff != "" {
		c.t.Errorf("requests sent (-want +got):\n%s", diff)
	}
}

func TestAllLoginsOfAServerShareItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t, "2", "https://big.test/v2.0=10", "https://free.test=0")
		for _, spelling := range []string{"https://big.test", "https://BIG.test.:0443", "http://big.test:443"} {
			c.flood(t.Context(), spelling, "big", 40)
		}
		c.flood(t.Context(), "https://big.test:9696", "other port", 40)
		c.flood(t.Context(), "https://small.test", "small", 40)
		c.flood(t.Context(), "https://free.test", "free", 40)
		c.wantAfter(0, map[string]int{"big": 10, "other port": 2, "small": 2, "free": 40})
		c.wantAfter(5*time.Second, map[string]int{"big": 60, "other port": 12, "small": 12, "free": 40})
		c.wantAfter(time.Minute, map[string]int{"big": 120, "other port": 40, "small": 40, "free": 40})

		must(0, ask(t.Context(), c.client("https://last.test"), "last"))(t)
		if len(c.limiter.buckets) != 1 || len(c.limiter.lines) != 0 {
			t.Errorf("want only the last server kept, got %v and %v", c.limiter.buckets, c.limiter.lines)
		}
	})
}

func TestPartiesTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t, "1")
		for range 5 { // More logins bring no more turns.
			c.flood(For(t.Context(), Party{Name: "greedy", Resync: true}), "https://neutron.test", "greedy polls", 20)
		}
		c.flood(For(t.Context(), Party{Name: "greedy"}), "https://neutron.test", "greedy edits", 20)
		c.flood(For(t.Context(), Party{Name: "modest"}), "https://neutron.test", "modest", 3)
		c.wantAfter(9*time.Second, map[string]int{"greedy polls": 4, "greedy edits": 3, "modest": 3})
		c.wantAfter(10*time.Second, map[string]int{"greedy polls": 9, "greedy edits": 8, "modest": 3})
	})
}

func TestARequestThatGivesUpWaitingIsNotInDoubt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t, "0.1")
		client := c.client("https://neutron.test")
		must(0, ask(t.Context(), client, "first"))(t)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		var waiting sync.WaitGroup
		for range 3 {
			waiting.Go(func() { wantFault(t, ask(ctx, client, "late"), ErrUnavailable, "--request-limit") })
		}
		waiting.Wait()
		c.flood(t.Context(), "https://neutron.test", "next", 2)
		c.wantAfter(9*time.Second, map[string]int{"first": 1, "next": 1})
	})
}

func TestUrgentRequestsGoAtOnceAndAreMadeUpFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t, "1")
		c.flood(Urgent(t.Context()), "https://neutron.test", "urgent", 4)
		c.flood(t.Context(), "https://neutron.test", "next", 9)
		c.wantAfter(0, map[string]int{"urgent": 4})
		c.wantAfter(5*time.Second, map[string]int{"urgent": 4, "next": 2})
	})
}

func TestBadLimitsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"fast":                        "entry 1 needs a rate",
		"-1":                          "needs a rate",
		"0.01":                        "needs a rate",
		"NaN":                         "needs a rate",
		"Inf":                         "needs a rate",
		"https://u:secret@a.test":     "needs a rate",
		"5,a.test:9696=5":             "entry 2 needs a URL",
		"=5":                          "needs a URL",
		"5,6":                         "second for any Neutron",
		"http://a=1,http://A:80/v2=2": "second for a:80",
	} {
		if _, err := ParseLimits(strings.Split(text, ",")); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: want %q, got %v", text, want, err)
		}
	}
}
