package neutron

import (
	"context"
	"fmt"
	"net/http"
	"slices"
)

// Meta is what the resources of a project have in common. An RBAC policy has no text.
type Meta struct {
	ID          string `json:"id"`
	ProjectID   string `json:"project_id"`
	Name        string `json:"name"`
	Description string `json:"description"`
}

// Metadata returns the fields that all resources have.
func (m *Meta) Metadata() Meta { return *m }

func (m *Meta) complete() bool { return IsID(m.ID) && m.ProjectID != "" }

// Text is a name and a description to set. Nil leaves one as it is.
type Text struct {
	Name        *string `json:"name,omitempty"`
	Description *string `json:"description,omitempty"`
}

// A Collection is a kind of resource that an extension adds. F is what a create
// or an update sends.
type Collection[T item, F any] struct {
	endpoint[T, F]

	extension string
}

// Get reads a resource. Only ErrNotFound means that it is gone.
func (c Collection[T, F]) Get(ctx context.Context, id string) (T, error) {
	got, err := c.at(ctx, http.MethodGet, "", id, nil)
	if Hidden(err) {
		err = fmt.Errorf("%w: this cloud lacks the %s extension, or its policy forbids the login to read this", err, c.extension)
	}
	return got, err
}

// List returns a project's resources that pass a filter, in order of id. Neutron's
// own matching is blind to case, so match has the last word. Empty values are not sent.
func (c Collection[T, F]) List(ctx context.Context, projectID string, filter map[string]string, match func(T) bool) ([]T, error) {
	if projectID == "" {
		return nil, failure(ErrRefused, "a list needs a project")
	}
	query := queryOf(filter)
	query.Set("project_id", projectID)
	all, err := c.list(ctx, query)
	if Hidden(err) { // A policy only shortens a list.
		return nil, failure(ErrUnsupported, "Neutron answered 404 for %s: this cloud lacks the %s extension, which only its operator can turn on", c.path, c.extension)
	}
	return slices.DeleteFunc(all, func(one T) bool { return one.Metadata().ProjectID != projectID || !match(one) }), err
}

// A Query narrows a list. ProjectID is required, as an admin sees all projects.
type Query struct {
	ProjectID   string
	Name        string
	Description string
	// Tags are for security groups alone.
	Tags []string
}

// Find is List by a name or a description.
func (c Collection[T, F]) Find(ctx context.Context, q Query) ([]T, error) {
	return c.List(ctx, q.ProjectID, map[string]string{"name": q.Name, "description": q.Description}, func(one T) bool {
		m := one.Metadata()
		return (q.Name == "" || m.Name == q.Name) && (q.Description == "" || m.Description == q.Description)
	})
}
