// Package sim simulates the parts of Keystone, Neutron 26 and Nova that the provider
// calls. It is for speed and scale; the contract suite holds it to what the real
// servers do.
//
// It differs from them on purpose in two ways. Requests run one at a time, so
// Neutron's races do not happen, and tags or RBAC policies that collide in the
// database are refused at once, where Neutron first retries for over two minutes.
package sim

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"
)

// Where a Cloud serves each service.
const (
	IdentityPath = "/identity"
	NetworkPath  = "/network"
	ComputePath  = "/compute/v2.1"
)

const region = "RegionOne"

// A Cloud is an in-memory Keystone and Neutron. It is safe for concurrent use.
type Cloud struct {
	mux        *http.ServeMux
	now        func() time.Time
	tokenTTL   time.Duration
	tokenCache time.Duration
	maxPage    int
	old        bool            // plays Neutron 21
	template   []rule          // the rules of a new group
	without    map[string]bool // aliases of the extensions left out
	hidden     map[string]bool // the fields that went with them

	mu          sync.Mutex
	projects    map[string]*project
	users       map[string]*user
	credentials map[string]*credential
	tokens      map[string]*token
	tenants     map[string]*tenant
	groups      map[string]*group
	rules       map[string]*rule
	networks    map[string]*network
	subnets     map[string]*subnet
	ports       map[string]*port
	trunks      map[string]*trunk
	servers     map[string]*server

	addressGroups map[string]*addressGroup
	logs          map[string]*log
	policies      map[string]*policy
	shares        map[string][]*policy // by the id of what they share
}

// An Option configures a Cloud.
type Option func(*Cloud)

// WithRelease plays Neutron 21 in place of 26, if that is the one given.
func WithRelease(major int) Option {
	return func(c *Cloud) {
		if c.old = major == 21; c.old {
			WithoutExtensions(ExtensionDefaultRules, extensionInDefault)(c)
		}
	}
}

// WithOpenPort adds to the template for new groups a rule that opens a TCP port to all of IPv4.
func WithOpenPort(port int) Option {
	return func(c *Cloud) {
		c.template = append(c.template, rule{Direction: ingress, Ethertype: ipv4, Protocol: new("tcp"), PortMin: &port, PortMax: &port})
	}
}

// WithClock sets the clock for timestamps and for the expiry of tokens.
func WithClock(now func() time.Time) Option {
	return func(c *Cloud) { c.now = now }
}

// WithTokenTTL sets how long a token lasts. The default is an hour.
func WithTokenTTL(d time.Duration) Option {
	return func(c *Cloud) { c.tokenTTL = d }
}

// WithTokenCache sets how long Neutron goes on trusting a token that it has
// validated, revoked or not. The default is five minutes; zero turns it off.
func WithTokenCache(d time.Duration) Option {
	return func(c *Cloud) { c.tokenCache = d }
}

// WithMaxPageSize cuts every list into pages of at most n items, as Neutron's
// pagination_max_limit does.
func WithMaxPageSize(n int) Option {
	return func(c *Cloud) { c.maxPage = n }
}

// WithoutExtensions leaves out extensions, with their fields and routes.
func WithoutExtensions(aliases ...string) Option {
	return func(c *Cloud) {
		for _, alias := range aliases {
			c.without[alias] = true
			for _, field := range extensions[alias] {
				c.hidden[field] = true
			}
		}
	}
}

// New returns a Cloud with the projects admin, demo and other, each with a user
// of the same name and no quota limits.
func New(options ...Option) *Cloud {
	c := &Cloud{
		mux:         http.NewServeMux(),
		now:         time.Now,
		tokenTTL:    time.Hour,
		tokenCache:  5 * time.Minute,
		without:     map[string]bool{},
		hidden:      map[string]bool{},
		projects:    map[string]*project{},
		users:       map[string]*user{},
		credentials: map[string]*credential{},
		tokens:      map[string]*token{},
		tenants:     map[string]*tenant{},
		groups:      map[string]*group{},
		rules:       map[string]*rule{},
		networks:    map[string]*network{},
		subnets:     map[string]*subnet{},
		ports:       map[string]*port{},
		trunks:      map[string]*trunk{},
		servers:     map[string]*server{},
		template:    []rule{{Direction: egress, Ethertype: ipv4}, {Direction: egress, Ethertype: ipv6}},

		addressGroups: map[string]*addressGroup{},
		logs:          map[string]*log{},
		policies:      map[string]*policy{},
		shares:        map[string][]*policy{},
	}
	for _, o := range options {
		o(c)
	}
	for _, a := range accounts {
		p := &project{ID: newHexID(), Name: a.name, DomainID: defaultDomain.ID, Enabled: true}
		u := &user{
			ID: newHexID(), Name: a.name, DomainID: defaultDomain.ID, Enabled: true,
			password: a.name + "-password", roles: map[string][]named{p.ID: {a.role}},
		}
		c.projects[p.ID], c.users[u.ID] = p, u
		for resource := range defaultLimits {
			c.tenant(p.ID).limits[resource] = unlimited
		}
	}
	c.routeIdentity()
	c.routeNetwork()
	c.routeCompute()
	return c
}

var accounts = []struct {
	name string
	role named
}{{"admin", adminRole}, {"demo", memberRole}, {"other", memberRole}}

// ServeHTTP serves Keystone under IdentityPath, Neutron under NetworkPath and Nova under ComputePath.
// The catalog and all links name the host that the request named.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mux.ServeHTTP(w, r)
}

// ExpireTokens makes every token issued so far expire now.
func (c *Cloud) ExpireTokens() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.tokens)
}

// CloudsYAML returns a clouds.yaml with the clouds admin, demo and other, for a
// Cloud that is served at baseURL.
func (c *Cloud) CloudsYAML(baseURL string) []byte {
	out := []byte("clouds:\n")
	for _, a := range accounts {
		out = fmt.Appendf(out, `  %[1]s:
    region_name: %[2]s
    identity_api_version: 3
    auth:
      auth_url: %[3]s/v3
      username: %[1]s
      password: %[1]s-password
      project_name: %[1]s
      user_domain_name: Default
      project_domain_name: Default
`, a.name, region, strings.TrimSuffix(baseURL, "/")+IdentityPath)
	}
	return out
}
