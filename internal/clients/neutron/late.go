package neutron

import (
	"context"
	"errors"
	"net/http"
	"time"
)

// patience is for how many time-outs the client listens for an answer that matters even when it is late.
const patience = 10

// listenOn makes a request, and leaves its connection open once the time-out has passed.
func listenOn(ctx context.Context, timeout time.Duration, do func(context.Context) (*http.Response, error)) (*http.Response, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	detached, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)()

	var (
		resp *http.Response
		err  error
	)
	ended := make(chan struct{})
	go func() {
		defer cancel()
		defer close(ended)
		resp, err = do(detached) //nolint:bodyclose // The transport has read it, and the caller closes it.
	}()
	select {
	case <-ended:
		return resp, err
	case <-time.After(timeout):
		late := transportFailure(network, context.DeadlineExceeded)
		late.ended = ended
		return nil, late
	}
}

// StillOpen reports whether the request that failed with err has yet to get its answer or lose its connection.
func StillOpen(err error) bool {
	var e *Error
	if !errors.As(err, &e) || e.ended == nil {
		return false
	}
	select {
	case <-e.ended:
		return false
	default:
		return true
	}
}
