package sim

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

// Aliases of the extensions that change what a Cloud does when left out.
const (
	ExtensionSecurityGroups = "security-group"
	ExtensionTags           = "standard-attr-tag"
	ExtensionStateful       = "stateful-security-group"
	ExtensionRevisions      = "standard-attr-revisions"
	ExtensionIfMatch        = "revision-if-match"
	ExtensionTimestamps     = "standard-attr-timestamp"
	ExtensionNormalizedCIDR = "security-groups-normalized-cidr"
	ExtensionSharedFilter   = "security-groups-shared-filtering"
	ExtensionQuotas         = "quotas"
	ExtensionQuotaDetails   = "quota_details"
	ExtensionAddressGroups  = "address-group"
	ExtensionRBAC           = "rbac-policies"
	ExtensionLogging        = "logging"
	ExtensionPortSecurity   = "port-security"
	ExtensionTrunks         = "trunk"
	ExtensionDefaultRules   = "security-groups-default-rules"

	extensionInDefault = "security-groups-rules-belongs-to-default-sg"
)

// extensions maps each alias to the fields that it adds.
var extensions = map[string][]string{
	ExtensionSecurityGroups:     {"security_groups"},
	ExtensionTags:               {"tags", "tags-any", "not-tags", "not-tags-any"},
	ExtensionStateful:           {"stateful"},
	ExtensionRevisions:          {"revision_number"},
	ExtensionIfMatch:            nil,
	ExtensionTimestamps:         {"created_at", "updated_at"},
	ExtensionNormalizedCIDR:     {"normalized_cidr"},
	ExtensionSharedFilter:       {"shared"},
	ExtensionQuotas:             nil,
	ExtensionQuotaDetails:       nil,
	ExtensionAddressGroups:      {"remote_address_group_id"},
	ExtensionRBAC:               nil,
	ExtensionLogging:            nil,
	"standard-attr-description": {"description"},
	ExtensionPortSecurity:       {"port_security_enabled"},
	ExtensionTrunks:             {"trunk_details"},
	"binding":                   {"binding:vnic_type"},
	ExtensionDefaultRules:       nil,
	extensionInDefault:          {"belongs_to_default_sg"},
	"pagination":                nil,
	"project-id":                nil,
}

// maxRequestLine is where Neutron's web server starts to answer 414.
const maxRequestLine = 8192

func (c *Cloud) routeNetwork() {
	for _, end := range []string{"", "/{$}"} {
		c.handle("GET "+NetworkPath+end, func(r *call) (reply, error) {
			self := link{Rel: "self", Href: r.origin() + NetworkPath + "/v2.0/"}
			return ok(object{"versions": []object{{"id": "v2.0", "status": "CURRENT", "links": []link{self}}}})
		})
	}
	c.handle(NetworkPath+"/v2.0/", c.authenticated(func(*call) (reply, error) { return reply{}, errNoResource }))

	for extension, routes := range map[string]map[string]handler{
		"": {
			"GET /{$}":              func(*call) (reply, error) { return ok(object{"resources": []object{}}) },
			"GET /extensions":       c.listExtensions,
			"GET /extensions/{id}":  c.showExtension,
			"GET /networks":         c.listNetworks,
			"POST /networks":        c.createNetwork,
			"GET /networks/{id}":    c.showNetwork,
			"DELETE /networks/{id}": c.deleteNetwork,
			"POST /subnets":         c.createSubnet,
			"GET /subnets":          c.listSubnets,
			"GET /subnets/{id}":     c.showSubnet,
			"PUT /subnets/{id}":     c.updateSubnet,
			"GET /ports":            c.listPorts,
			"POST /ports":           c.createPort,
			"GET /ports/{id}":       c.showPort,
			"PUT /ports/{id}":       c.updatePort,
			"DELETE /ports/{id}":    c.deletePort,
		},
		ExtensionSecurityGroups: {
			"GET /security-groups":              c.listGroups,
			"POST /security-groups":             c.createGroups,
			"GET /security-groups/{id}":         c.showGroup,
			"PUT /security-groups/{id}":         c.updateGroup,
			"DELETE /security-groups/{id}":      c.deleteGroup,
			"GET /security-group-rules":         c.listRules,
			"POST /security-group-rules":        c.createRules,
			"GET /security-group-rules/{id}":    c.showRule,
			"PUT /security-group-rules/{id}":    c.updateRule,
			"DELETE /security-group-rules/{id}": c.deleteRule,
		},
		ExtensionAddressGroups: {
			"GET /address-groups":                       c.listAddressGroups,
			"POST /address-groups":                      c.createAddressGroup,
			"GET /address-groups/{id}":                  c.showAddressGroup,
			"PUT /address-groups/{id}":                  c.updateAddressGroup,
			"DELETE /address-groups/{id}":               c.deleteAddressGroup,
			"PUT /address-groups/{id}/add_addresses":    c.changeAddresses("add_addresses", true),
			"PUT /address-groups/{id}/remove_addresses": c.changeAddresses("remove_addresses", false),
		},
		ExtensionDefaultRules: {"GET /default-security-group-rules": c.listTemplate},
		ExtensionTrunks: {
			"GET /trunks":                      c.listTrunks,
			"POST /trunks":                     c.createTrunk,
			"DELETE /trunks/{id}":              c.deleteTrunk,
			"PUT /trunks/{id}/add_subports":    c.changeSubports(true),
			"PUT /trunks/{id}/remove_subports": c.changeSubports(false),
		},
		ExtensionRBAC: {
			"GET /rbac-policies":         c.listPolicies,
			"POST /rbac-policies":        c.createPolicy,
			"GET /rbac-policies/{id}":    c.showPolicy,
			"PUT /rbac-policies/{id}":    c.updatePolicy,
			"DELETE /rbac-policies/{id}": c.deletePolicy,
		},
		ExtensionLogging: {
			"GET /log/logs":         c.listLogs,
			"POST /log/logs":        c.createLog,
			"GET /log/logs/{id}":    c.showLog,
			"PUT /log/logs/{id}":    c.updateLog,
			"DELETE /log/logs/{id}": c.deleteLog,
		},
		ExtensionTags: {
			"GET /{kind}/{id}/tags":          c.tagged(listTags),
			"PUT /{kind}/{id}/tags":          c.tagged(c.replaceTags),
			"DELETE /{kind}/{id}/tags":       c.tagged(c.clearTags),
			"GET /{kind}/{id}/tags/{tag}":    c.tagged(checkTag),
			"PUT /{kind}/{id}/tags/{tag}":    c.tagged(c.addTag),
			"DELETE /{kind}/{id}/tags/{tag}": c.tagged(c.removeTag),
		},
		ExtensionQuotas: {
			"GET /quotas/{id}":    c.showQuota,
			"PUT /quotas/{id}":    c.updateQuota,
			"DELETE /quotas/{id}": c.resetQuota,
		},
		ExtensionQuotaDetails: {
			"GET /quotas/{id}/details":      c.showQuotaDetails,
			"GET /quotas/{id}/details.json": c.showQuotaDetails,
		},
	} {
		if c.without[extension] {
			continue
		}
		for route, h := range routes {
			method, path, _ := strings.Cut(route, " ")
			for _, path := range expand(path) {
				c.handle(method+" "+NetworkPath+"/v2.0"+path, c.authenticated(h))
			}
		}
	}
}

// expand spells out the kinds that take tags, since a wildcard would clash with the paths of logs.
func expand(path string) []string {
	rest, tags := strings.CutPrefix(path, "/{kind}")
	if !tags {
		return []string{path}
	}
	return []string{"/security-groups" + rest, "/networks" + rest, "/ports" + rest}
}

func (c *Cloud) authenticated(h handler) handler {
	return func(r *call) (reply, error) {
		if line := r.Method + " " + strings.TrimPrefix(r.URL.RequestURI(), NetworkPath) + " HTTP/1.1\r\n"; len(line) >= maxRequestLine {
			return reply{status: http.StatusRequestURITooLong}, nil
		}
		t, now := c.tokens[r.Header.Get("X-Auth-Token")], c.now()
		if t == nil || t.project == nil || !now.Before(t.expires) {
			return reply{}, errUnauthorized
		}
		if !now.Before(t.trusted) {
			if t.revoked {
				return reply{}, errUnauthorized
			}
			t.trusted = now.Add(c.tokenCache)
		}
		r.caller = t
		return h(r)
	}
}

func extensionView(alias string) object {
	return object{"alias": alias, "name": alias, "description": "", "updated": "2022-10-05T00:00:00-00:00", "links": []link{}}
}

func (c *Cloud) listExtensions(*call) (reply, error) {
	views := []object{}
	for _, alias := range slices.Sorted(maps.Keys(extensions)) {
		if !c.without[alias] {
			views = append(views, extensionView(alias))
		}
	}
	return ok(object{"extensions": views})
}

func (c *Cloud) showExtension(r *call) (reply, error) {
	alias := r.PathValue("id")
	if _, known := extensions[alias]; !known || c.without[alias] {
		text := plainText("404 Not Found\n\nThe resource could not be found.\n\n Extension with alias " + alias + " does not exist  ")
		return reply{status: http.StatusNotFound, body: text}, nil
	}
	return ok(object{"extension": extensionView(alias)})
}

// A record holds the attributes that all of Neutron's resources share.
type record struct {
	ID        string   `json:"id"`
	ProjectID string   `json:"project_id"`
	TenantID  string   `json:"tenant_id"`
	Tags      []string `json:"tags,omitzero"` // in collation order; replaced, never changed in place
	Revision  int      `json:"revision_number"`
	CreatedAt string   `json:"created_at"`
	UpdatedAt string   `json:"updated_at"`
}

func (m *record) meta() *record { return m }

func (c *Cloud) newRecord(projectID string, revision int) record {
	now := c.now().UTC().Format(time.RFC3339)
	return record{ID: uuid.NewString(), ProjectID: projectID, TenantID: projectID, Tags: []string{}, Revision: revision, CreatedAt: now, UpdatedAt: now}
}

func (c *Cloud) touch(m *record) {
	m.Revision++
	m.UpdatedAt = c.now().UTC().Format(time.RFC3339)
}

// wantedRevision returns the revision that If-Match asks for. Neutron ignores
// the header in any other form.
func (c *Cloud) wantedRevision(r *call) (int, bool) {
	text, found := strings.CutPrefix(r.Header.Get("If-Match"), "revision_number=")
	n, err := strconv.Atoi(text)
	return n, found && err == nil && !c.without[ExtensionIfMatch] && !c.without[ExtensionRevisions]
}

func (c *Cloud) checkRevision(r *call, m *record) error {
	if want, asked := c.wantedRevision(r); asked && want != m.Revision {
		return refuse(http.StatusPreconditionFailed, "RevisionNumberConstraintFailed", "Constrained to %d, but current revision is %d", want, m.Revision)
	}
	return nil
}
