package sim

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// serversPerPage is the max_limit of the lab's Nova.
const serversPerPage = 20

// A server is active at once, and has one port.
type server struct {
	record

	Name     string            `json:"name"`
	Status   string            `json:"status"`
	Metadata map[string]string `json:"metadata"`
}

func (c *Cloud) routeCompute() {
	for route, h := range map[string]handler{
		"POST /servers":          c.createServer,
		"GET /servers/detail":    c.listServers,
		"GET /servers/{id}":      c.atServer(func(r *call, s *server) (reply, error) { return ok(object{"server": s.view(r)}) }),
		"DELETE /servers/{id}":   c.atServer(c.deleteServer),
		"PUT /servers/{id}/tags": c.atServer(func(r *call, s *server) (reply, error) { return c.replaceTags(r, &s.record) }),
	} {
		method, path, _ := strings.Cut(route, " ")
		c.handle(method+" "+ComputePath+path, c.authenticated(h))
	}
}

func novaFault(status int, kind, message string) (reply, error) {
	return reply{status: status, body: object{kind: object{"code": status, "message": message}}}, nil
}

// view has tags only for a client that asks for a microversion.
func (s *server) view(r *call) server {
	v := *s
	if r.Header.Get("OpenStack-API-Version") == "" {
		v.Tags = nil
	}
	return v
}

func (c *Cloud) atServer(h func(*call, *server) (reply, error)) handler {
	return func(r *call) (reply, error) {
		if s := c.servers[r.PathValue("id")]; s != nil && r.caller.sees(s.ProjectID) {
			return h(r, s)
		}
		return novaFault(http.StatusNotFound, "itemNotFound", "Instance "+r.PathValue("id")+" could not be found.")
	}
}

func (c *Cloud) createServer(r *call) (reply, error) {
	var in struct {
		Server struct {
			Name     string
			Tags     []string
			Metadata map[string]string
			Networks []struct{ UUID string }
		}
	}
	if json.Unmarshal(r.body, &in) != nil || len(in.Server.Networks) != 1 {
		return novaFault(http.StatusBadRequest, "badRequest", "The simulator boots a server on one network.")
	}
	s := &server{record: c.newRecord(r.caller.projectID(), 0), Name: in.Server.Name, Status: "ACTIVE", Metadata: map[string]string{}}
	s.Tags = append(s.Tags, in.Server.Tags...)
	maps.Copy(s.Metadata, in.Server.Metadata)
	_, err := c.addPort(r.caller, attributes{"network_id": in.Server.Networks[0].UUID, "project_id": s.ProjectID, "device_id": s.ID, "device_owner": "compute:nova"})
	if err != nil {
		return reply{}, err
	}
	c.servers[s.ID] = s
	return reply{status: http.StatusAccepted, body: object{"server": object{"id": s.ID}}}, nil
}

// listServers gives even an admin only its own project's, unless it asks for all.
func (c *Cloud) listServers(r *call) (reply, error) {
	query, owner := r.URL.Query(), r.caller.projectID()
	if query.Has("all_tenants") {
		if owner = query.Get("project_id"); !r.caller.admin() {
			return novaFault(http.StatusForbidden, "forbidden", "Policy doesn't allow os_compute_api:servers:detail:get_all_tenants to be performed.")
		}
	}
	found := slices.DeleteFunc(slices.Collect(maps.Values(c.servers)), func(s *server) bool { return owner != "" && s.ProjectID != owner })
	found, views := page(found, query, serversPerPage), []server{}
	for _, s := range found {
		views = append(views, s.view(r))
	}
	return ok(object{"servers": views, "servers_links": pageLinks(r, found, serversPerPage)})
}

func (c *Cloud) deleteServer(_ *call, s *server) (reply, error) {
	for _, p := range c.tenant(s.ProjectID).ports {
		if p.DeviceID == s.ID {
			c.dropPort(p)
		}
	}
	delete(c.servers, s.ID)
	return noContent()
}
