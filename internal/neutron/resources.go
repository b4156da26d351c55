package neutron

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
)

// Meta is what address groups, logs and RBAC policies all have.
type Meta struct {
	ID        string `json:"id"`
	ProjectID string `json:"project_id"`
}

func (m *Meta) meta() *Meta { return m }

// Text is a name and a description to set. Nil leaves one as it is.
type Text struct {
	Name        *string `json:"name,omitempty"`
	Description *string `json:"description,omitempty"`
}

// An item is a pointer to what a collection holds.
type item interface {
	comparable
	meta() *Meta
}

// A Collection is a kind of resource that an extension adds. F is what a create
// or an update sends.
type Collection[T item, F any] struct {
	client *Client
	// path is below the endpoint. one and many are the keys of a body.
	path, one, many string
	extension       string
}

// Get reads a resource. Only ErrNotFound means that it is gone.
func (c Collection[T, F]) Get(ctx context.Context, id string) (T, error) {
	got, err := c.at(ctx, http.MethodGet, "", id, nil)
	if Hidden(err) {
		err = fmt.Errorf("%w: this cloud lacks the %s extension, or its policy forbids the login to read this", err, c.extension)
	}
	return got, err
}

// Owner reads the project that a resource belongs to.
func (c Collection[T, F]) Owner(ctx context.Context, id string) (string, error) {
	got, err := c.Get(ctx, id)
	if err != nil {
		return "", err
	}
	return got.meta().ProjectID, nil
}

// Create creates a resource.
func (c Collection[T, F]) Create(ctx context.Context, fields F) (T, error) {
	return c.call(ctx, request{method: http.MethodPost, route: collection(c.path), body: map[string]F{c.one: fields}})
}

// Update changes a resource, and returns it as it then is.
func (c Collection[T, F]) Update(ctx context.Context, id string, fields F) (T, error) {
	return c.at(ctx, http.MethodPut, "", id, map[string]F{c.one: fields})
}

// Delete deletes a resource. One that is gone is no error.
func (c Collection[T, F]) Delete(ctx context.Context, id string) error {
	return c.client.remove(ctx, c.path+"/{id}", id)
}

// List returns a project's resources that pass a filter, in order of id. Neutron's
// own matching is blind to case, so match has the last word. Empty values are not sent.
func (c Collection[T, F]) List(ctx context.Context, projectID string, filter map[string]string, match func(T) bool) ([]T, error) {
	if projectID == "" {
		return nil, failure(ErrRefused, "a list needs a project")
	}
	query := url.Values{"tenant_id": {projectID}} // RBAC policies have no project_id filter.
	for key, value := range filter {
		if value != "" {
			query.Set(key, value)
		}
	}
	all, err := list[T](ctx, c.client, c.path, c.many, query)
	if Hidden(err) { // A policy only shortens a list.
		return nil, failure(ErrUnsupported, "Neutron answered 404 for %s: this cloud lacks the %s extension, which only its operator can turn on", c.path, c.extension)
	}
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(all, incomplete) {
		return nil, garbled(network)
	}
	all = slices.DeleteFunc(all, func(one T) bool { return one.meta().ProjectID != projectID || !match(one) })
	slices.SortFunc(all, func(a, b T) int { return cmp.Compare(a.meta().ID, b.meta().ID) })
	return all, nil
}

func incomplete[T item](one T) bool {
	var none T
	return one == none || !IsID(one.meta().ID) || one.meta().ProjectID == ""
}

func (c Collection[T, F]) at(ctx context.Context, method, action, id string, body any) (T, error) {
	var none T
	r, err := at(c.path+"/{id}"+action, id)
	if err != nil {
		return none, err
	}
	got, err := c.call(ctx, request{method: method, route: r, body: body})
	if err == nil && got.meta().ID != id {
		return none, garbled(network)
	}
	return got, err
}

func (c Collection[T, F]) call(ctx context.Context, r request) (T, error) {
	var none T
	var out map[string]T
	if err := c.client.call(ctx, r, &out); err != nil {
		return none, err
	}
	if incomplete(out[c.one]) {
		return none, garbled(network)
	}
	return out[c.one], nil
}
