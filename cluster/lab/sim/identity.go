package sim

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
)

type named struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

var (
	defaultDomain = named{"default", "Default"}
	adminRole     = named{"00000000000000000000000000000001", "admin"}
	memberRole    = named{"00000000000000000000000000000002", "member"}
	managerRole   = named{"00000000000000000000000000000003", "manager"}
	roles         = map[string]named{adminRole.ID: adminRole, memberRole.ID: memberRole, managerRole.ID: managerRole}
)

type project struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	DomainID string `json:"domain_id"`
	Enabled  bool   `json:"enabled"`
}

type user struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	DomainID string `json:"domain_id"`
	Enabled  bool   `json:"enabled"`

	password string
	roles    map[string][]named // by project id
}

// A credential is an application credential.
type credential struct {
	id, name, secret string
	user             *user
	project          *project
}

func (c *Cloud) routeIdentity() {
	const v3 = IdentityPath + "/v3"
	for _, end := range []string{"", "/{$}"} {
		c.handle("GET "+IdentityPath+end, func(r *call) (reply, error) {
			return reply{status: http.StatusMultipleChoices, body: object{"versions": object{"values": []object{identityVersion(r)}}}}, nil
		})
		c.handle("GET "+v3+end, func(r *call) (reply, error) { return ok(object{"version": identityVersion(r)}) })
	}
	c.handle("POST "+v3+"/auth/tokens", c.issueToken)

	member := func(method, path string, h handler) {
		c.handle(method+" "+v3+path, func(r *call) (reply, error) {
			if r.caller = c.validToken(r.Header.Get("X-Auth-Token")); r.caller == nil {
				return reply{}, errUnauthorized
			}
			return h(r)
		})
	}
	member("GET", "/auth/tokens", c.showToken)
	member("DELETE", "/auth/tokens", c.revokeToken)
	member("GET", "/auth/catalog", func(r *call) (reply, error) { return ok(object{"catalog": catalog(r.origin())}) })
	member("POST", "/users/{user}/application_credentials", c.createCredential)
	member("DELETE", "/users/{user}/application_credentials/{id}", c.deleteCredential)

	admin := func(method, path string, h handler) {
		member(method, path, func(r *call) (reply, error) {
			if !r.caller.admin() {
				return reply{}, errNotAllowed
			}
			return h(r)
		})
	}
	admin("GET", "/roles", listRoles)
	admin("POST", "/projects", c.createProject)
	admin("PATCH", "/projects/{id}", c.updateProject)
	admin("DELETE", "/projects/{id}", c.deleteProject)
	admin("PUT", "/projects/{project}/users/{user}/roles/{role}", c.grantRole)
	admin("POST", "/users", c.createUser)
	admin("PATCH", "/users/{id}", c.updateUser)
	admin("DELETE", "/users/{id}", c.deleteUser)
}

var errNotAllowed = identityError(http.StatusForbidden, "You are not authorized to perform the requested action.")

func identityVersion(r *call) object {
	return object{
		"id": "v3.14", "status": "stable", "updated": "2020-04-07T00:00:00Z",
		"links":       []link{{Rel: "self", Href: r.origin() + IdentityPath + "/v3/"}},
		"media-types": []object{{"base": "application/json", "type": "application/vnd.openstack.identity-v3+json"}},
	}
}

func lookUp[T any](m map[string]T, kind, id string) (T, error) {
	v, found := m[id]
	if !found {
		return v, identityError(http.StatusNotFound, "Could not find %s: %s.", kind, id)
	}
	return v, nil
}

// An entity is what a request may say of a project, user or credential.
type entity struct {
	Name     string  `json:"name"`
	Enabled  *bool   `json:"enabled"`
	Password *string `json:"password"`
	Secret   string  `json:"secret"`
}

func (r *call) entity(kind string) (entity, error) {
	var in map[string]*entity
	if err := json.Unmarshal(r.body, &in); err != nil || in[kind] == nil || (r.Method == http.MethodPost && in[kind].Name == "") {
		return entity{}, identityError(http.StatusBadRequest, "Invalid input for field %s.", kind)
	}
	return *in[kind], nil
}

func duplicateEntry(kind, name string) error {
	return identityError(http.StatusConflict, "Conflict occurred attempting to store %s - Duplicate entry found with name %s.", kind, name)
}

func listRoles(r *call) (reply, error) {
	found := []named{}
	for _, id := range slices.Sorted(maps.Keys(roles)) {
		if name := r.URL.Query().Get("name"); name == "" || name == roles[id].Name {
			found = append(found, roles[id])
		}
	}
	return ok(object{"roles": found})
}

func (c *Cloud) createProject(r *call) (reply, error) {
	in, err := r.entity("project")
	if err != nil {
		return reply{}, err
	}
	for _, p := range c.projects {
		if collate(p.Name) == collate(in.Name) {
			return reply{}, duplicateEntry("project", in.Name)
		}
	}
	p := &project{ID: newHexID(), Name: in.Name, DomainID: defaultDomain.ID, Enabled: valueOr(in.Enabled, true)}
	c.projects[p.ID] = p
	return created(object{"project": *p})
}

func (c *Cloud) updateProject(r *call) (reply, error) {
	p, err := lookUp(c.projects, "project", r.PathValue("id"))
	if err != nil {
		return reply{}, err
	}
	in, err := r.entity("project")
	if err != nil {
		return reply{}, err
	}
	if p.Enabled = valueOr(in.Enabled, p.Enabled); !p.Enabled {
		c.revoke(func(t *token) bool { return t.project == p })
	}
	return ok(object{"project": *p})
}

// deleteProject leaves what the project owns in Neutron, as Keystone does.
func (c *Cloud) deleteProject(r *call) (reply, error) {
	p, err := lookUp(c.projects, "project", r.PathValue("id"))
	if err != nil {
		return reply{}, err
	}
	delete(c.projects, p.ID)
	maps.DeleteFunc(c.credentials, func(_ string, cred *credential) bool { return cred.project == p })
	c.revoke(func(t *token) bool { return t.project == p })
	return noContent()
}

func (c *Cloud) createUser(r *call) (reply, error) {
	in, err := r.entity("user")
	if err != nil {
		return reply{}, err
	}
	if c.findUser(reference{named: named{Name: in.Name}, Domain: defaultDomain}) != nil {
		return reply{}, duplicateEntry("user", in.Name)
	}
	u := &user{
		ID: newHexID(), Name: in.Name, DomainID: defaultDomain.ID, Enabled: valueOr(in.Enabled, true),
		password: valueOr(in.Password, rand.Text()), roles: map[string][]named{},
	}
	c.users[u.ID] = u
	return created(object{"user": *u})
}

func (c *Cloud) updateUser(r *call) (reply, error) {
	u, err := lookUp(c.users, "user", r.PathValue("id"))
	if err != nil {
		return reply{}, err
	}
	in, err := r.entity("user")
	if err != nil {
		return reply{}, err
	}
	u.Enabled, u.password = valueOr(in.Enabled, u.Enabled), valueOr(in.Password, u.password)
	if !u.Enabled || in.Password != nil {
		c.revoke(func(t *token) bool { return t.user == u })
	}
	return ok(object{"user": *u})
}

func (c *Cloud) deleteUser(r *call) (reply, error) {
	u, err := lookUp(c.users, "user", r.PathValue("id"))
	if err != nil {
		return reply{}, err
	}
	delete(c.users, u.ID)
	maps.DeleteFunc(c.credentials, func(_ string, cred *credential) bool { return cred.user == u })
	c.revoke(func(t *token) bool { return t.user == u })
	return noContent()
}

func (c *Cloud) grantRole(r *call) (reply, error) {
	p, noProject := lookUp(c.projects, "project", r.PathValue("project"))
	u, noUser := lookUp(c.users, "user", r.PathValue("user"))
	role, noRole := lookUp(roles, "role", r.PathValue("role"))
	if err := cmp.Or(noProject, noUser, noRole); err != nil {
		return reply{}, err
	}
	if !slices.Contains(u.roles[p.ID], role) {
		u.roles[p.ID] = append(u.roles[p.ID], role)
	}
	return noContent()
}

func (c *Cloud) createCredential(r *call) (reply, error) {
	t := r.caller
	if t.user.ID != r.PathValue("user") || t.project == nil || t.credential != nil {
		return reply{}, errNotAllowed
	}
	in, err := r.entity("application_credential")
	if err != nil {
		return reply{}, err
	}
	if _, err := c.findCredential(named{Name: in.Name}, reference{named: named{ID: t.user.ID}}); err == nil {
		return reply{}, duplicateEntry("application_credential", in.Name)
	}
	cred := &credential{id: newHexID(), name: in.Name, secret: cmp.Or(in.Secret, rand.Text()), user: t.user, project: t.project}
	c.credentials[cred.id] = cred
	return created(object{"application_credential": object{"id": cred.id, "name": cred.name, "secret": cred.secret, "project_id": t.project.ID}})
}

func (c *Cloud) deleteCredential(r *call) (reply, error) {
	cred, err := lookUp(c.credentials, "Application Credential", r.PathValue("id"))
	if err != nil {
		return reply{}, err
	}
	if cred.user != r.caller.user && !r.caller.admin() {
		return reply{}, errNotAllowed
	}
	delete(c.credentials, cred.id)
	c.revoke(func(t *token) bool { return t.credential == cred })
	return noContent()
}

func valueOr[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}
