package raw

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
)

// A Log is a log as Neutron spells it. Every call on one needs an admin.
type Log struct {
	ID           string `json:"id,omitempty"`
	ProjectID    string `json:"project_id,omitempty"`
	Name         string `json:"name,omitempty"`
	Description  string `json:"description,omitempty"`
	ResourceType string `json:"resource_type,omitempty"`
	ResourceID   string `json:"resource_id,omitempty"`
	Event        string `json:"event,omitempty"`
	Enabled      *bool  `json:"enabled,omitempty"`
}

// CreateLog creates a log, by default of a security group.
func (c *Client) CreateLog(ctx context.Context, l Log) (Log, error) {
	l.ResourceType = cmp.Or(l.ResourceType, TypeGroup)
	return exchange[Log](ctx, c.Neutron, http.MethodPost, "/log/logs", "log", l)
}

// GetLog reads a log.
func (c *Client) GetLog(ctx context.Context, id string) (Log, error) {
	return exchange[Log](ctx, c.Neutron, http.MethodGet, "/log/logs/"+id, "log", nil)
}

// ListLogs reads all logs that match the query, which may be nil.
func (c *Client) ListLogs(ctx context.Context, query url.Values) ([]Log, error) {
	return list[Log](ctx, c, "log/logs", query)
}

// UpdateLog changes the fields that are set in l.
func (c *Client) UpdateLog(ctx context.Context, id string, l Log) (Log, error) {
	return exchange[Log](ctx, c.Neutron, http.MethodPut, "/log/logs/"+id, "log", l)
}

// DeleteLog deletes a log.
func (c *Client) DeleteLog(ctx context.Context, id string) error {
	return c.Neutron(ctx, http.MethodDelete, "/log/logs/"+id, nil, nil)
}
