package neutron

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// novaVersion is the first microversion that has servers' tags.
const novaVersion = "2.26"

// A server is as Nova spells it. One in a cell that is down may have only its id.
type server struct {
	ID       string            `json:"id"`
	Name     *string           `json:"name"`
	Tags     []string          `json:"tags"`
	Metadata map[string]string `json:"metadata"`
}

// model returns nil if parts are missing, which must not pass for a server that lost its tags.
func (s server) model() *secgroup.Server {
	if s.Name == nil || s.Tags == nil || s.Metadata == nil {
		return nil
	}
	return &secgroup.Server{Name: *s.Name, Tags: slices.Sorted(slices.Values(s.Tags)), Metadata: s.Metadata}
}

// servers is what Nova has said of the devices of a project's ports.
type servers struct {
	// byID has nil for a device that is no server, and nothing for one that Nova would not tell of.
	byID map[string]*secgroup.Server
	// asked has the devices that there were when the last list began.
	asked  sets.Set[string]
	listed time.Time
}

// serverOfPort returns the id that Nova may know a port, or its trunk's parent, by. Nova
// gives a port its device first, and its owner later.
func serverOfPort(ports ...secgroup.Port) string {
	for _, p := range ports {
		if IsID(p.DeviceID) && (p.DeviceOwner == "" || strings.HasPrefix(p.DeviceOwner, "compute:")) {
			return p.DeviceID
		}
	}
	return ""
}

// ReadServers sees to it that the servers have been listed since a time, and since the last of
// their ports came. A failure leaves them as they were.
func (p *Project) ReadServers(ctx context.Context, since time.Time) error {
	if err := p.reading.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.reading.Release(1)
	next := servers{byID: map[string]*secgroup.Server{}, asked: sets.New[string](), listed: time.Now()}
	for _, port := range p.byID {
		next.asked.Insert(serverOfPort(port))
	}
	if next.asked.Delete(""); p.servers.asked != nil && !p.servers.listed.Before(since) && p.servers.asked.IsSuperset(next.asked) {
		return nil
	}
	listed, err := p.client.listServers(ctx, p.ID)
	if err != nil {
		return err
	}
	left := next.asked.Clone()
	for _, s := range listed {
		left.Delete(s.ID)
		if whole := s.model(); whole != nil {
			next.byID[s.ID] = whole
		}
	}
	// A list leaves out a cell that is down, and does not say so. Only a GET tells that from no server.
	for _, id := range sets.List(left) {
		if s, known := p.servers.byID[id]; known && s == nil {
			next.byID[id] = nil
		} else if err == nil {
			if s, err = p.client.getServer(ctx, id); err == nil {
				next.byID[id] = s
			}
		}
	}
	p.servers = next
	p.publish()
	return nil
}

// ServersNamed returns the ids of a project's servers with exactly that name.
func (c *Client) ServersNamed(ctx context.Context, projectID, name string) ([]string, error) {
	// Nova's own filter is a regular expression, in its database's dialect.
	listed, err := c.listServers(ctx, projectID)
	var ids []string
	for _, s := range listed {
		if s.Name != nil && *s.Name == name {
			ids = append(ids, s.ID)
		}
	}
	slices.Sort(ids)
	return ids, err
}

func (c *Client) listServers(ctx context.Context, projectID string) ([]server, error) {
	session, err := c.Login(ctx)
	if err != nil {
		return nil, err
	}
	query := url.Values{}
	if projectID != session.ProjectID {
		query = queryOf(map[string]string{"all_tenants": "1", "project_id": projectID})
	}
	listed, err := listAt[server](ctx, c, route{"servers/detail", "servers/detail", compute}, "servers", query)
	if err != nil {
		return nil, fmt.Errorf("cannot list servers: %w", err)
	}
	return listed, nil
}

// getServer returns nil if Nova says that the login has no such server.
func (c *Client) getServer(ctx context.Context, id string) (*secgroup.Server, error) {
	var out struct{ Server server }
	err := c.call(ctx, request{method: http.MethodGet, route: route{"servers/" + id, "servers/{id}", compute}}, &out)
	switch {
	case errors.Is(err, ErrNotFound):
		return nil, nil //nolint:nilnil // That is an answer.
	case err == nil && (out.Server.ID != id || out.Server.model() == nil):
		return nil, malformed(compute)
	}
	return out.Server.model(), err
}

// askNova sends a GET. A 401 is no reason for a new login, as Neutron has just taken the token.
func (c *Client) askNova(ctx context.Context, t *token, r request, out any) error {
	if t.nova == "" {
		return failure(ErrUnsupported, "Keystone's catalog has no %s endpoint for Nova in this region: set compute_endpoint_override, or select ports in another way", c.creds.Interface)
	}
	if err := c.limiter.wait(ctx, t.nova); err != nil {
		return err
	}
	target := strings.TrimSuffix(t.nova+r.route.path+"?"+r.query.Encode(), "?")
	resp, err := c.nova.Request(named(ctx, r.route.pattern), r.method, target, &gophercloud.RequestOpts{
		MoreHeaders: map[string]string{"X-Auth-Token": string(t.id), "OpenStack-API-Version": "compute " + novaVersion, "X-OpenStack-Nova-API-Version": novaVersion},
		OkCodes:     []int{http.StatusOK}, KeepResponseBody: true,
	})
	if answer, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err); ok {
		return novaFailure(answer)
	} else if err != nil {
		return transportFailure(compute, err)
	}
	defer resp.Body.Close()
	if json.NewDecoder(resp.Body).Decode(out) != nil {
		return malformed(compute)
	}
	return nil
}

func novaFailure(answer gophercloud.ErrUnexpectedResponseCode) *Error {
	var body struct{ ItemNotFound *struct{} }
	e := statusFailure(compute, answer.Actual)
	switch {
	case answer.Actual == http.StatusNotFound && json.Unmarshal(answer.Body, &body) == nil && body.ItemNotFound != nil:
		e.Fault = ErrNotFound
	case answer.Actual == http.StatusUnauthorized || answer.Actual == http.StatusForbidden:
		e.Message += ": the login must be allowed GET /v2.1/servers/** of the compute service, also by an application credential's access rules"
	}
	return e
}
