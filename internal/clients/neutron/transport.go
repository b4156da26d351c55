package neutron

import (
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// A service is an OpenStack API, by the name that messages use.
type service string

const (
	identity service = "Keystone"
	network  service = "Neutron"
	compute  service = "Nova"
)

const (
	// maxAnswer holds a group of 10,000 rules five times over.
	maxAnswer = 32 << 20
	// idleConnection is below Apache's default of 5s. A POST on a connection that
	// the server is closing fails in a way that cannot be told from a lost reply.
	idleConnection = 4 * time.Second
	connectTimeout = 10 * time.Second
	// A 429 with no Retry-After pauses for defaultPause, and none for over maxPause.
	defaultPause = 2 * time.Second
	maxPause     = 10 * time.Minute
)

// newHTTPClient takes a nil guard for none.
func newHTTPClient(s service, cfg *tls.Config, timeout time.Duration, guard *Guard) http.Client {
	open := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSClientConfig:     cfg,
		TLSHandshakeTimeout: connectTimeout,
		IdleConnTimeout:     idleConnection,
		MaxIdleConnsPerHost: 8,
	}
	t := &transport{service: s, next: open}
	if guard != nil {
		t.next = guard.around(open)
	}
	// A redirect could carry the token or the password to another origin.
	return http.Client{Timeout: timeout, Transport: t, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// A transport bounds each answer, and sends nothing while the server has asked
// for a pause.
type transport struct {
	service service
	next    http.RoundTripper

	mu          sync.Mutex
	pausedUntil time.Time
	pausedBy    int
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := t.paused(); err != nil {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, err
	}
	start := time.Now()
	resp, err := t.fetch(req)
	observe(req, t.service, resp, time.Since(start))
	return resp, err
}

func (t *transport) fetch(req *http.Request) (*http.Response, error) {
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	t.notePause(resp)
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer+1))
	if err != nil {
		return nil, err
	}
	if len(body) > maxAnswer {
		return nil, failure(ErrUnanswered, "%s's answer is larger than %d MiB", t.service, maxAnswer>>20)
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

func (t *transport) paused() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Now().After(t.pausedUntil) {
		return nil
	}
	// The same words as the answer that began the pause, though nothing was sent.
	return notSent(statusFailure(t.service, t.pausedBy))
}

func (t *transport) notePause(resp *http.Response) {
	if resp.StatusCode != http.StatusTooManyRequests && resp.StatusCode != http.StatusServiceUnavailable {
		return
	}
	var pause time.Duration
	after := resp.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(after, 10, 32); err == nil {
		pause = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(after); err == nil {
		pause = time.Until(date)
	} else if resp.StatusCode == http.StatusTooManyRequests {
		pause = defaultPause
	}
	until := time.Now().Add(min(pause, maxPause))

	t.mu.Lock()
	defer t.mu.Unlock()
	if until.After(t.pausedUntil) {
		t.pausedUntil, t.pausedBy = until, resp.StatusCode
	}
}
