// Package neutron talks to Keystone and Neutron, and asks Nova which server a port belongs to. It is the only package that
// imports gophercloud.
package neutron

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/provider-neutron/provider-neutron/internal/clients/credentials"
	"github.com/provider-neutron/provider-neutron/internal/version"
)

// A Client calls Neutron with one set of credentials and one login, which it
// renews as needed. It repeats no request but one that was answered with 401.
// It is safe for concurrent use.
type Client struct {
	creds         credentials.Credentials
	neutron, nova *gophercloud.ProviderClient
	// patient has the connections of neutron, and waits longer than timeout.
	patient *gophercloud.ProviderClient
	timeout time.Duration
	auth    *authenticator
	limiter *Limiter
	guard   *Guard

	busy busyGroups
	// onlyStateful is set once Neutron has shown that it lacks stateless groups.
	onlyStateful atomic.Bool
}

// An Option changes a new client.
type Option func(*Client)

// WithLimiter makes the client share a limiter's requests with its other clients.
func WithLimiter(l *Limiter) Option { return func(c *Client) { c.limiter = l } }

// WithGuard limits where the client connects. A nil guard does not.
func WithGuard(g *Guard) Option { return func(c *Client) { c.guard = g } }

// New returns a client that gives each request so long. It makes no request.
func New(creds credentials.Credentials, timeout time.Duration, options ...Option) (*Client, error) {
	cfg, err := creds.TLS.Config()
	if err != nil {
		return nil, err
	}
	c := &Client{creds: creds, timeout: timeout, limiter: NewLimiter(Limits{})}
	for _, option := range options {
		option(c)
	}
	provider := func(s service) *gophercloud.ProviderClient {
		p := &gophercloud.ProviderClient{HTTPClient: newHTTPClient(s, cfg, timeout, c.guard)}
		p.UserAgent.Prepend("provider-neutron/" + version.Version)
		return p
	}
	c.neutron, c.nova, c.auth = provider(network), provider(compute), newAuthenticator(creds, provider(identity))
	c.patient = &gophercloud.ProviderClient{HTTPClient: c.neutron.HTTPClient, UserAgent: c.neutron.UserAgent}
	c.patient.HTTPClient.Timeout *= patience
	return c, nil
}

// Login returns the session, and calls Keystone only if there is none.
func (c *Client) Login(ctx context.Context) (Session, error) {
	t, err := c.auth.token(ctx)
	if err != nil {
		return Session{}, err
	}
	return t.Session, nil
}

// RetryLogin lifts the wait that follows a failed login.
func (c *Client) RetryLogin() { c.auth.forgive() }

// A request is one call to Neutron.
type request struct {
	method string
	route  route
	query  url.Values
	body   any
	// ifMatch is for a port's PUT. Neutron answers 500 to it on some other calls.
	ifMatch string
	// notFound is the type of Neutron's error if the resource is gone. No other 404 says so.
	notFound string
	// awaited is set if only the answer tells when the backend has the change. See StillOpen.
	awaited bool
}

// call sends a request, and decodes the answer into out unless that is nil.
func (c *Client) call(ctx context.Context, r request, out any) error {
	for range 2 {
		t, err := c.auth.token(ctx)
		if err != nil {
			return err
		}
		if r.route.service == compute {
			return c.askNova(ctx, t, r, out)
		}
		if err := c.send(ctx, t, r, out); !errors.Is(err, ErrUnauthorized) {
			return err
		}
		if !c.auth.discard(t) {
			break
		}
	}
	return errTokenRefused
}

var errTokenRefused = failure(ErrUnauthorized,
	"Neutron refuses the token that Keystone issued: check the endpoint, and the access rules of an application credential")

func (c *Client) send(ctx context.Context, t *token, r request, out any) error {
	// In the transport, the wait would count towards the request's time-out.
	if err := c.limiter.wait(ctx, t.Endpoint); err != nil {
		return err
	}
	target := t.Endpoint + r.route.path
	if len(r.query) > 0 {
		target += "?" + r.query.Encode()
	}
	headers := map[string]string{"X-Auth-Token": string(t.id)}
	if r.ifMatch != "" {
		headers["If-Match"] = r.ifMatch
	}
	resp, err := c.exchange(named(ctx, r.route.pattern), r, target, &gophercloud.RequestOpts{
		JSONBody:         r.body,
		MoreHeaders:      headers,
		OkCodes:          []int{http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent},
		KeepResponseBody: true,
	})
	var answer gophercloud.ErrUnexpectedResponseCode
	switch {
	case errors.As(err, &answer) && answer.Actual == http.StatusUnauthorized:
		return errTokenRefused
	case errors.As(err, &answer):
		t.accepted.Store(true)
		return neutronFailure(answer, r.notFound, func(s string) string { return c.creds.Redact(s, t.id) })
	case err != nil:
		return transportFailure(network, err)
	}
	defer resp.Body.Close()
	t.accepted.Store(true)
	// A maintenance page, too, comes with 200. It must not pass for a deletion.
	if out == nil && (resp.StatusCode == http.StatusNoContent || resp.StatusCode == http.StatusAccepted) {
		return nil
	}
	if body, err := io.ReadAll(resp.Body); err != nil || out == nil || json.Unmarshal(body, out) != nil {
		return malformed(network)
	}
	return nil
}

func (c *Client) exchange(ctx context.Context, r request, target string, opts *gophercloud.RequestOpts) (*http.Response, error) {
	if !r.awaited {
		return c.neutron.Request(ctx, r.method, target, opts)
	}
	return listenOn(ctx, c.timeout, func(ctx context.Context) (*http.Response, error) {
		return c.patient.Request(ctx, r.method, target, opts)
	})
}
