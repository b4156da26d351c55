package neutron

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
)

// An item is a pointer to a resource that a project owns.
type item interface {
	comparable
	Metadata() Meta
	// complete puts an answer in order, and reports whether it has all of its parts.
	complete() bool
}

// An endpoint is where Neutron serves one kind of resource. It returns none that is
// incomplete, or is not the one asked for. F is what a create or an update sends.
type endpoint[T item, F any] struct {
	client *Client
	// path is below Neutron's URL. one and many are the keys of a body.
	path, one, many string
	// notFound is the type of Neutron's error for a resource that is gone.
	notFound string
}

// Create creates a resource.
func (e endpoint[T, F]) Create(ctx context.Context, fields F) (T, error) {
	return e.call(ctx, request{method: http.MethodPost, route: collection(e.path), body: map[string]F{e.one: fields}})
}

// Update changes a resource, and returns it as it then is.
func (e endpoint[T, F]) Update(ctx context.Context, id string, fields F) (T, error) {
	return e.at(ctx, http.MethodPut, "", id, map[string]F{e.one: fields})
}

// Delete deletes a resource. One that is gone is no error.
func (e endpoint[T, F]) Delete(ctx context.Context, id string) error {
	r, err := at(e.path+"/{id}", id)
	if err != nil {
		return err
	}
	if err := e.client.call(ctx, request{method: http.MethodDelete, route: r, notFound: e.notFound}, nil); !errors.Is(err, ErrNotFound) {
		return err
	}
	return nil
}

// list returns what Neutron finds for a query, in order of id.
func (e endpoint[T, F]) list(ctx context.Context, query url.Values) ([]T, error) {
	all, err := list[T](ctx, e.client, e.path, e.many, query)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(all, incomplete) {
		return nil, malformed(network)
	}
	slices.SortFunc(all, func(a, b T) int { return cmp.Compare(a.Metadata().ID, b.Metadata().ID) })
	return slices.CompactFunc(all, func(a, b T) bool { return a.Metadata().ID == b.Metadata().ID }), nil
}

func (e endpoint[T, F]) at(ctx context.Context, method, action, id string, body any) (T, error) {
	var none T
	r, err := at(e.path+"/{id}"+action, id)
	if err != nil {
		return none, err
	}
	got, err := e.call(ctx, request{method: method, route: r, body: body, notFound: e.notFound})
	if err == nil && got.Metadata().ID != id {
		return none, malformed(network)
	}
	return got, err
}

func (e endpoint[T, F]) call(ctx context.Context, r request) (T, error) {
	var none, got T
	var body map[string]json.RawMessage
	if err := e.client.call(ctx, r, &body); err != nil {
		return none, err
	}
	if json.Unmarshal(body[e.one], &got) != nil || incomplete(got) {
		return none, malformed(network)
	}
	return got, nil
}

func incomplete[T item](one T) bool {
	var none T
	return one == none || !one.complete()
}
