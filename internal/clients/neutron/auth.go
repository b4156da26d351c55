package neutron

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/clients/credentials"
)

const (
	// Refused credentials wait 1, 5, 25 and then 60 minutes: Keystone may lock
	// the account after a few failures. Other credentials get a client of their own.
	firstRefusalWait = time.Minute
	maxRefusalWait   = time.Hour
	// outageWait lets all that were waiting share one failure.
	outageWait = time.Second
	// uselessTokenWait spaces logins out when Neutron refuses even a new token.
	uselessTokenWait = 10 * time.Second
)

// A Session is what a login revealed.
type Session struct {
	ProjectID   string
	ProjectName string
	// Region is empty if the endpoint did not come from the catalog.
	Region string
	// Endpoint is Neutron's URL, up to and including "/v2.0/".
	Endpoint string
}

type token struct {
	Session

	id        credentials.Secret
	renewAt   time.Time
	expiresAt time.Time
	// keepUntil is set on a token that replaces one that Neutron refused.
	keepUntil time.Time
	// accepted is set once Neutron has taken the token.
	accepted atomic.Bool
	// nova is Nova's URL, with its version and a slash, or empty if that is not known.
	nova string
	// extensions is nil until they have been listed with this token.
	extensions atomic.Pointer[sets.Set[string]]
}

// An authenticator holds one token for all callers, and paces logins.
type authenticator struct {
	creds    credentials.Credentials
	keystone *gophercloud.ServiceClient
	now      func() time.Time
	logins   singleflight.Group

	mu          sync.Mutex
	current     *token
	discarded   bool
	failure     error
	retryAt     time.Time
	refusalWait time.Duration
}

func newAuthenticator(creds credentials.Credentials, p *gophercloud.ProviderClient) *authenticator {
	return &authenticator{creds: creds, now: time.Now, keystone: &gophercloud.ServiceClient{ProviderClient: p, Endpoint: creds.AuthURL}}
}

func (a *authenticator) token(ctx context.Context) (*token, error) {
	if t, err := a.known(); t != nil || err != nil {
		return t, err
	}
	// The login serves every caller, so it must outlive this one's context.
	done := a.logins.DoChan("", func() (any, error) {
		if t, err := a.known(); t != nil || err != nil {
			return t, err
		}
		return a.note(a.login(context.WithoutCancel(ctx)))
	})
	select {
	case result := <-done:
		t, _ := result.Val.(*token)
		return t, result.Err
	case <-ctx.Done():
		return nil, failure(ErrUnavailable, "%s did not answer in time", identity)
	}
}

// known returns the token or the failure that still stands, or neither if it is
// time to log in.
func (a *authenticator) known() (*token, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := a.now()
	switch {
	case a.current != nil && now.Before(a.current.renewAt):
		return a.current, nil
	case now.Before(a.retryAt):
		return a.fallback()
	}
	return nil, nil
}

// fallback keeps a token in use for as long as it lasts, while renewal fails.
func (a *authenticator) fallback() (*token, error) {
	if a.current != nil && a.now().Before(a.current.expiresAt) {
		return a.current, nil
	}
	return nil, a.failure
}

func (a *authenticator) note(t *token, err error) (*token, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err == nil {
		if a.discarded {
			t.keepUntil = a.now().Add(uselessTokenWait)
		}
		a.current, a.discarded, a.retryAt, a.refusalWait = t, false, time.Time{}, 0
		return t, nil
	}
	wait := outageWait
	if errors.Is(err, ErrUnauthorized) {
		a.refusalWait = min(max(5*a.refusalWait, firstRefusalWait), maxRefusalWait)
		wait = a.refusalWait
	}
	a.failure, a.retryAt = err, a.now().Add(wait)
	return a.fallback()
}

// discard drops a token that Neutron refused, and reports whether another is worth a try.
func (a *authenticator) discard(t *token) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !t.accepted.Load() && a.now().Before(t.keepUntil) {
		return false
	}
	if a.current == t {
		a.current, a.discarded = nil, true
	}
	return true
}

func (a *authenticator) forgive() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.retryAt = time.Time{}
}
