package neutron

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"net"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Limits are the most requests a second that each Neutron gets. The zero value sets none.
type Limits struct {
	// byServer has the limit of all others under "". Zero is no limit.
	byServer map[string]float64
}

// ParseLimits reads limits written as RATE, for any Neutron, or as URL=RATE, for the
// one at that URL's host and port.
func ParseLimits(texts []string) (Limits, error) {
	l := Limits{byServer: map[string]float64{}}
	for i, text := range texts {
		server, number := "", strings.TrimSpace(text)
		// Errors do not quote the text, as a URL may hold a password.
		if at := strings.LastIndex(number, "="); at >= 0 {
			if server, number = serverOf(number[:at]), number[at+1:]; server == "" {
				return Limits{}, fmt.Errorf("entry %d needs a URL before its =, as in https://neutron.example.org:9696=20", i+1)
			}
		}
		n, err := strconv.ParseFloat(number, 64)
		if err != nil || math.IsNaN(n) || n != 0 && (n < 0.1 || n > 1e6) {
			return Limits{}, fmt.Errorf("entry %d needs a rate from 0.1 to 1000000 requests a second, or 0 for no limit", i+1)
		}
		if _, twice := l.byServer[server]; twice {
			return Limits{}, fmt.Errorf("entry %d is the second for %s: keep one", i+1, cmp.Or(server, "any Neutron"))
		}
		l.byServer[server] = n
	}
	return l, nil
}

func (l Limits) of(server string) float64 {
	if n, ok := l.byServer[server]; ok {
		return n
	}
	return l.byServer[""]
}

// serverOf returns a URL's host and port in one spelling, or "" if it has none.
func serverOf(endpoint string) string {
	u, err := url.Parse(endpoint)
	if err != nil || u.Hostname() == "" {
		return ""
	}
	port := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	if port == "" {
		return ""
	}
	return net.JoinHostPort(strings.TrimSuffix(strings.ToLower(u.Hostname()), "."), cmp.Or(strings.TrimLeft(u.Port(), "0"), port))
}

// A Party is whom a request is for. Parties take turns under a limit, so that none
// gets ahead by asking for more.
type Party struct {
	Name string
	// Resync work takes its own turns, and so does not hold up the rest.
	Resync bool
}

type (
	partyKey  struct{}
	urgentKey struct{}
)

// For returns a context whose requests are a party's.
func For(ctx context.Context, p Party) context.Context { return context.WithValue(ctx, partyKey{}, p) }

// Urgent returns a context whose requests go at once, for later ones to make up for.
// It is for a check that would take a late answer for a no.
func Urgent(ctx context.Context) context.Context { return context.WithValue(ctx, urgentKey{}, true) }

// A Limiter keeps all of its clients together within the limits. It is safe for
// concurrent use.
type Limiter struct {
	limits Limits

	mu      sync.Mutex
	buckets map[string]*rate.Limiter // By server.
	lines   map[lineKey]*line
}

type lineKey struct {
	server string
	party  Party
}

// A line holds a party's requests to one server. Only its head draws on the bucket.
type line struct {
	head    chan struct{}
	waiting int
}

// NewLimiter returns a limiter that lets a second's worth of requests go at once.
func NewLimiter(limits Limits) *Limiter {
	return &Limiter{limits: limits, buckets: map[string]*rate.Limiter{}, lines: map[lineKey]*line{}}
}

var errNoTurn = failure(ErrUnavailable, "the request was not sent, as its turn under the provider's --request-limit did not come in time")

// wait returns when a request to an endpoint may go.
func (l *Limiter) wait(ctx context.Context, endpoint string) error {
	key := lineKey{server: serverOf(endpoint)}
	if l.limits.of(key.server) == 0 {
		return nil
	}
	if ctx.Value(urgentKey{}) != nil {
		l.reserve(key.server)
		return nil
	}
	key.party, _ = ctx.Value(partyKey{}).(Party)
	head := l.join(key)
	defer l.leave(key, time.Now())
	select {
	case head <- struct{}{}:
		defer func() { <-head }()
	case <-ctx.Done():
		return errNoTurn
	}
	turn := l.reserve(key.server)
	select {
	case <-time.After(turn.Delay()):
	case <-ctx.Done():
		turn.Cancel()
	}
	if ctx.Err() != nil {
		return errNoTurn
	}
	return nil
}

func (l *Limiter) reserve(server string) *rate.Reservation {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.buckets[server] == nil {
		// Tenants choose the servers, so none is kept for good. A full bucket is as new.
		maps.DeleteFunc(l.buckets, func(_ string, b *rate.Limiter) bool { return b.Tokens() >= float64(b.Burst()) })
		n := l.limits.of(server)
		l.buckets[server] = rate.NewLimiter(rate.Limit(n), max(1, int(n)))
	}
	return l.buckets[server].Reserve()
}

func (l *Limiter) join(key lineKey) chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lines[key] == nil {
		l.lines[key] = &line{head: make(chan struct{}, 1)}
	}
	l.lines[key].waiting++
	return l.lines[key].head
}

func (l *Limiter) leave(key lineKey, joined time.Time) {
	requestWait.Add(time.Since(joined).Seconds())
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lines[key].waiting--; l.lines[key].waiting == 0 {
		delete(l.lines, key)
	}
}
