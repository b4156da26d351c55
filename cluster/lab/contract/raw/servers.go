package raw

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"
)

// A Server is a server as Nova spells it.
type Server struct {
	ID       string            `json:"id,omitempty"`
	Name     string            `json:"name"`
	Status   string            `json:"status,omitempty"`
	Tags     []string          `json:"tags,omitempty"`
	Metadata map[string]string `json:"metadata,omitempty"`
}

// Nova is like Neutron, for a path under /v2.1.
func (c *Client) Nova(ctx context.Context, method, path string, in, out any) error {
	if c.ComputeURL == "" {
		return errors.New("this cloud has no Nova: run the lab with RELEASE=26")
	}
	_, err := c.send(ctx, method, c.ComputeURL+path, in, out)
	return err
}

// Boot creates a server with a port on a network, and waits until it is active.
func (c *Client) Boot(ctx context.Context, s Server, networkID string) (Server, error) {
	type request struct {
		Server

		Flavor   string   `json:"flavorRef"`
		Image    string   `json:"imageRef"`
		Networks []Object `json:"networks"`
	}
	s, err := exchange[Server](ctx, c.Nova, http.MethodPost, "/servers", "server", request{s, "1", "00000000-0000-4000-8000-000000000000", []Object{{"uuid": networkID}}})
	for end := time.Now().Add(time.Minute); err == nil && s.Status != "ACTIVE"; {
		if s.Status == "ERROR" || time.Now().After(end) {
			return s, fmt.Errorf("server %s is %s: see Nova's log", s.ID, s.Status)
		}
		if s.Status != "" {
			time.Sleep(200 * time.Millisecond)
		}
		s, err = c.GetServer(ctx, s.ID)
	}
	return s, err
}

// GetServer reads a server.
func (c *Client) GetServer(ctx context.Context, id string) (Server, error) {
	return exchange[Server](ctx, c.Nova, http.MethodGet, "/servers/"+id, "server", nil)
}

// SetServerTags replaces a server's tags.
func (c *Client) SetServerTags(ctx context.Context, id string, tags ...string) error {
	return c.Nova(ctx, http.MethodPut, "/servers/"+id+"/tags", Object{"tags": append([]string{}, tags...)}, nil)
}

// DeleteServer deletes a server, and waits until it and its port have gone.
func (c *Client) DeleteServer(ctx context.Context, id string) error {
	err := c.Nova(ctx, http.MethodDelete, "/servers/"+id, nil, nil)
	for end := time.Now().Add(time.Minute); err == nil; time.Sleep(100 * time.Millisecond) {
		if _, err = c.GetServer(ctx, id); time.Now().After(end) {
			return fmt.Errorf("server %s does not go: see Nova's log", id)
		}
	}
	return ignoreNotFound(err)
}
