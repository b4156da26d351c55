// Package proxy is a reverse proxy for tests and benchmarks. It stands in front
// of Keystone or Neutron, records what passes and injects faults.
package proxy

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Request is the record of one request. It holds no token and no password.
type Request struct {
	Method string
	// Path is relative to the target, so it reads the same in front of any
	// cloud: /v2.0/security-groups, or /auth/tokens under an auth URL.
	Path    string
	Query   url.Values
	IfMatch string
	// Body is kept for Neutron's API only.
	Body []byte
	// Status is the cloud's answer, or the hook's. It is zero while there is none.
	Status int
	// Delivered says that the cloud got the request and answered.
	Delivered bool
}

// IsWrite reports whether the request asks for a change. A login counts.
func (r Request) IsWrite() bool { return r.Method != http.MethodGet && r.Method != http.MethodHead }

// String gives the method, path, query and status.
func (r Request) String() string {
	u := url.URL{Path: r.Path, RawQuery: r.Query.Encode()}
	return fmt.Sprintf("%s %s %d", r.Method, u.String(), r.Status)
}

// A Proxy is safe for concurrent use. Hooks run on the goroutine of their
// request, so several may run at once.
type Proxy struct {
	// URL stands in for the target: the same path, on the proxy's own port.
	URL string

	target    *url.URL
	server    *http.Server
	transport *http.Transport
	stop      context.CancelFunc
	active    sync.WaitGroup

	mu         sync.Mutex
	closed     bool
	overlooked string
	requests   []*Request
	before     func(Request) Action
	after      func(Request)
}

// Start serves a proxy for the target URL on a free loopback port.
//
// The Host header passes unchanged, so paging links point at the proxy. So does
// the simulator's catalog: a client that logs in through one proxy needs
// network_endpoint_override to keep its Neutron calls out of it.
func Start(target string) (*Proxy, error) {
	u, err := url.Parse(strings.TrimSuffix(target, "/"))
	if err != nil || u.Host == "" {
		return nil, fmt.Errorf("cannot proxy %q: want a URL such as http://127.0.0.1:9696", target)
	}
	// A delivery lasts as long as the proxy, not the client: a cloud, too,
	// finishes what it has begun.
	ctx, stop := context.WithCancel(context.Background())
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		stop()
		return nil, fmt.Errorf("cannot listen on loopback: %w", err)
	}
	p := &Proxy{
		URL: "http://" + l.Addr().String() + u.Path, target: u, stop: stop,
		transport: &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true},
	}
	p.server = &http.Server{
		ReadHeaderTimeout: time.Minute,
		Handler:           http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { p.serve(ctx, w, r) }),
	}
	go p.server.Serve(l) //nolint:errcheck // It ends only by Close.
	return p, nil
}

// Close ends the proxy and every request that it holds. No hook runs afterwards.
func (p *Proxy) Close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.stop()
	_ = p.server.Close() // There is nothing to do about a listener that will not close.
	p.active.Wait()
	p.transport.CloseIdleConnections()
}

// Before installs the hook that decides what becomes of each request. With nil,
// all pass.
func (p *Proxy) Before(hook func(Request) Action) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.before = hook
}

// After installs a hook that runs once the cloud has answered a request, and
// before the client learns of it. Nil removes it.
func (p *Proxy) After(hook func(Request)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.after = hook
}

// Overlook lets the requests for a path pass with no record and no Before hook.
func (p *Proxy) Overlook(path string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.overlooked = path
}

// Requests returns the requests since the last Reset, in order of arrival.
func (p *Proxy) Requests() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	out := make([]Request, len(p.requests))
	for i, r := range p.requests {
		out[i] = *r
	}
	return out
}

// Writes returns those of Requests that ask for a change.
func (p *Proxy) Writes() []Request {
	return slices.DeleteFunc(p.Requests(), func(r Request) bool { return !r.IsWrite() })
}

// Reset forgets the requests so far. The hooks stay.
func (p *Proxy) Reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = nil
}

func (p *Proxy) serve(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	record := &Request{Method: r.Method, Path: strings.TrimPrefix(r.URL.Path, p.target.Path), Query: r.URL.Query(), IfMatch: r.Header.Get("If-Match")}
	if strings.Contains(r.URL.Path, "/v2.0/") && !strings.HasSuffix(r.URL.Path, "/tokens") {
		record.Body = body
	}

	p.mu.Lock()
	if p.closed {
		p.mu.Unlock()
		return
	}
	p.active.Add(1)
	defer p.active.Done()
	var hook func(Request) Action
	if p.overlooked == "" || record.Path != p.overlooked {
		p.requests, hook = append(p.requests, record), p.before
	}
	p.mu.Unlock()

	action := Pass()
	if hook != nil {
		if chosen := hook(*record); chosen != nil {
			action = chosen
		}
	}
	action(ctx, &exchange{proxy: p, w: w, r: r, body: body, record: record})
}

// An exchange is one request in the proxy's hands.
type exchange struct {
	proxy  *Proxy
	w      http.ResponseWriter
	r      *http.Request
	body   []byte
	record *Request
}

type response struct {
	status int
	header http.Header
	body   []byte
}

// deliver sends the request to the cloud. If that fails, the response is a 502.
func (e *exchange) deliver(ctx context.Context) response {
	resp, err := e.roundTrip(ctx)
	if err != nil {
		resp = response{status: http.StatusBadGateway, body: []byte("cannot reach the cloud: " + err.Error())}
	}
	e.finish(resp.status, err == nil)
	return resp
}

func (e *exchange) roundTrip(ctx context.Context) (response, error) {
	target := e.proxy.target
	req, err := http.NewRequestWithContext(ctx, e.r.Method, target.Scheme+"://"+target.Host+e.r.URL.RequestURI(), bytes.NewReader(e.body))
	if err != nil {
		return response{}, err
	}
	req.Host, req.Header = e.r.Host, e.r.Header.Clone()
	resp, err := e.proxy.transport.RoundTrip(req)
	if err != nil {
		return response{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return response{resp.StatusCode, resp.Header, body}, err
}

func (e *exchange) finish(status int, delivered bool) {
	e.proxy.mu.Lock()
	e.record.Status, e.record.Delivered = status, delivered
	hook := e.proxy.after
	e.proxy.mu.Unlock()
	if delivered && hook != nil {
		hook(*e.record)
	}
}
