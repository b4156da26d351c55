package proxy

import (
	"context"
	"maps"
	"net/http"
	"strconv"
	"sync/atomic"
)

// An Action is what becomes of one request. Nil means Pass.
type Action func(context.Context, *exchange)

// Pass delivers the request and returns the cloud's reply.
func Pass() Action {
	return func(ctx context.Context, e *exchange) { e.answer(e.deliver(ctx)) }
}

// Respond answers in the cloud's place. With no header, the body is sent as JSON.
func Respond(status int, header http.Header, body string) Action {
	if header == nil {
		header = http.Header{"Content-Type": {"application/json"}}
	}
	return func(_ context.Context, e *exchange) {
		e.finish(status, false)
		e.answer(response{status, header, []byte(body)})
	}
}

// Drop breaks the connection. The cloud never sees the request.
func Drop() Action {
	return func(_ context.Context, e *exchange) { e.disconnect() }
}

// LoseReply lets the cloud act, then breaks the connection.
func LoseReply() Action {
	return func(ctx context.Context, e *exchange) {
		e.deliver(ctx)
		e.disconnect()
	}
}

// CutBody lets the cloud act, then breaks the connection halfway through the
// body of its reply. A reply with no body is lost whole.
func CutBody() Action {
	return func(ctx context.Context, e *exchange) {
		resp := e.deliver(ctx)
		if len(resp.body) == 0 {
			e.disconnect()
			return
		}
		// The server closes a connection whose body is shorter than announced.
		e.w.Header().Set("Content-Length", strconv.Itoa(len(resp.body)))
		resp.body = resp.body[:len(resp.body)/2]
		e.answer(resp)
	}
}

// Hang says nothing until the client gives up. The cloud never sees the request.
func Hang() Action {
	return func(_ context.Context, e *exchange) {
		<-e.r.Context().Done()
		e.disconnect()
	}
}

// Hold keeps the client waiting, and delivers the request once release is
// closed, even if the client has given up by then.
func Hold(release <-chan struct{}) Action {
	return func(ctx context.Context, e *exchange) {
		select {
		case <-release:
			e.answer(e.deliver(ctx))
		case <-ctx.Done():
			e.disconnect()
		}
	}
}

// DeliverLate breaks the connection at once, and still delivers the request once
// release is closed: a write that lands after its retry.
func DeliverLate(release <-chan struct{}) Action {
	return func(ctx context.Context, e *exchange) {
		e.disconnect()
		select {
		case <-release:
			e.deliver(ctx)
		case <-ctx.Done():
		}
	}
}

// Once returns a hook for Before that applies the action to the first request
// that matches, and passes all others.
func Once(match func(Request) bool, action Action) func(Request) Action {
	var done atomic.Bool
	return func(r Request) Action {
		if match(r) && done.CompareAndSwap(false, true) {
			return action
		}
		return Pass()
	}
}

func (e *exchange) answer(resp response) {
	maps.Copy(e.w.Header(), resp.header)
	e.w.WriteHeader(resp.status)
	_, _ = e.w.Write(resp.body) // The client may have gone.
}

// disconnect sends the start of a reply before it closes. After no byte at all,
// Go's client would repeat a GET unseen and hide the fault from the code under test.
func (e *exchange) disconnect() {
	conn, _, err := http.NewResponseController(e.w).Hijack()
	if err != nil {
		return
	}
	_, _ = conn.Write([]byte("HTTP/1.1 502 Bad Gateway\r\n"))
	_ = conn.Close()
}
