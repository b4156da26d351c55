// Package raw is a small client for Keystone and Neutron that does by hand what
// an operator would. It shares no code with the provider and rewrites nothing,
// so tests and the demo can use it to see what a cloud really holds.
package raw

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"
)

var httpClient = &http.Client{Timeout: 5 * time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: 16}}

// A Client holds one token, which it never renews. It is safe for concurrent use.
type Client struct {
	// AuthURL is Keystone's, ending in /v3.
	AuthURL string
	// NetworkURL is Neutron's, without /v2.0.
	NetworkURL string
	// ComputeURL is Nova's, with /v2.1, or empty if the cloud has none.
	ComputeURL string
	ProjectID  string
	UserID     string

	token   string
	region  string
	ifMatch string
}

// Token returns the client's token.
func (c *Client) Token() string { return c.token }

// WithToken returns a copy of the client that sends another token.
func (c *Client) WithToken(token string) *Client {
	out := *c
	out.token = token
	return &out
}

// IfMatch returns a copy of the client whose requests ask for a revision.
func (c *Client) IfMatch(revision int) *Client {
	out := *c
	out.ifMatch = fmt.Sprintf("revision_number=%d", revision)
	return &out
}

// An Error is a reply with a status of 400 or more.
type Error struct {
	Status int
	// Type is Neutron's name for the error. Keystone has none.
	Type    string
	Message string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%d %s: %s", e.Status, cmp.Or(e.Type, http.StatusText(e.Status)), e.Message)
}

// Status returns the HTTP status of an Error, and zero for any other error.
func Status(err error) int {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Status
	}
	return 0
}

// IsNotFound reports whether the cloud answered 404.
func IsNotFound(err error) bool { return Status(err) == http.StatusNotFound }

func ignoreNotFound(err error) error {
	if IsNotFound(err) {
		return nil
	}
	return err
}

// An Object is a JSON object, for a request that the typed calls cannot spell.
type Object map[string]any

// Neutron sends in as JSON to a path under /v2.0 and decodes the reply into out.
// Either may be nil.
func (c *Client) Neutron(ctx context.Context, method, path string, in, out any) error {
	_, err := c.send(ctx, method, c.NetworkURL+"/v2.0"+path, in, out)
	return err
}

// Keystone is like Neutron, for a path under /v3.
func (c *Client) Keystone(ctx context.Context, method, path string, in, out any) error {
	_, err := c.send(ctx, method, c.AuthURL+path, in, out)
	return err
}

// Get reads a whole URL, such as a paging link, into out.
func (c *Client) Get(ctx context.Context, url string, out any) error {
	_, err := c.send(ctx, http.MethodGet, url, nil, out)
	return err
}

func (c *Client) send(ctx context.Context, method, url string, in, out any) (http.Header, error) {
	var body []byte
	if in != nil {
		var err error
		if body, err = json.Marshal(in); err != nil {
			return nil, fmt.Errorf("cannot encode the request: %w", err)
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("cannot make the request: %w", err)
	}
	req.Header.Set("Content-Type", "application/json")
	if c.ComputeURL != "" && strings.HasPrefix(url, c.ComputeURL) {
		req.Header.Set("OpenStack-API-Version", "compute 2.52") // It takes tags for a new server.
	}
	if c.token != "" {
		req.Header.Set("X-Auth-Token", c.token)
	}
	if c.ifMatch != "" {
		req.Header.Set("If-Match", c.ifMatch)
	}
	if strings.HasSuffix(url, tokensPath) && method != http.MethodPost {
		req.Header.Set("X-Subject-Token", c.token)
	}
	header, err := do(req, out)
	if err != nil {
		return nil, fmt.Errorf("cannot %s %s: %w", method, req.URL.Path, err)
	}
	return header, nil
}

func do(req *http.Request, out any) (http.Header, error) {
	resp, err := httpClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	switch {
	case err != nil:
		return nil, err
	case resp.StatusCode >= http.StatusBadRequest:
		return nil, parseError(resp.StatusCode, body)
	case out == nil:
		return resp.Header, nil
	}
	return resp.Header, json.Unmarshal(body, out)
}

func parseError(status int, body []byte) *Error {
	var known struct {
		Neutron  struct{ Type, Message string } `json:"NeutronError"`
		Keystone struct{ Message string }       `json:"error"`
	}
	_ = json.Unmarshal(body, &known) // Any other body is its own message.
	return &Error{Status: status, Type: known.Neutron.Type, Message: cmp.Or(known.Neutron.Message, known.Keystone.Message, string(body))}
}

// exchange sends and receives a value that is wrapped in an object under key.
func exchange[T any](ctx context.Context, send func(context.Context, string, string, any, any) error, method, path, key string, in any) (T, error) {
	if in != nil {
		in = Object{key: in}
	}
	var value T
	var out map[string]json.RawMessage
	if err := send(ctx, method, path, in, &out); err != nil {
		return value, err
	}
	if err := json.Unmarshal(out[key], &value); err != nil {
		return value, fmt.Errorf("cannot decode %s: %w", key, err)
	}
	return value, nil
}

// A Link leads to another page of a list.
type Link struct {
	Rel  string `json:"rel"`
	Href string `json:"href"`
}

// list reads every page of one of Neutron's collections.
func list[T any](ctx context.Context, c *Client, collection string, query url.Values) ([]T, error) {
	key := strings.ReplaceAll(path.Base(collection), "-", "_")
	var all []T
	for next := c.NetworkURL + "/v2.0/" + collection + "?" + query.Encode(); next != ""; {
		var page map[string]json.RawMessage
		if err := c.Get(ctx, next, &page); err != nil {
			return nil, err
		}
		var items []T
		var links []Link
		err := json.Unmarshal(page[key], &items)
		if body, paged := page[key+"_links"]; paged {
			err = errors.Join(err, json.Unmarshal(body, &links))
		}
		if err != nil {
			return nil, fmt.Errorf("cannot decode a page of %s: %w", collection, err)
		}
		all, next = append(all, items...), ""
		for _, l := range links {
			if l.Rel == "next" {
				next = l.Href
			}
		}
	}
	return all, nil
}
