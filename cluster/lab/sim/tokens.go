package sim

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"time"
)

const identityTime = "2006-01-02T15:04:05.000000Z"

type token struct {
	method     string
	user       *user
	project    *project    // nil if unscoped
	credential *credential // nil unless made from one
	roles      []named
	issued     time.Time
	expires    time.Time
	revoked    bool
	trusted    time.Time // Neutron does not ask Keystone again before this
}

func (t *token) admin() bool { return slices.Contains(t.roles, adminRole) }

func (t *token) manager() bool { return slices.Contains(t.roles, managerRole) }

func (t *token) projectID() string {
	if t.project == nil {
		return ""
	}
	return t.project.ID
}

// sees reports whether the token reaches what a project owns.
func (t *token) sees(projectID string) bool { return t.admin() || t.projectID() == projectID }

// validToken returns the token if Keystone accepts it, else nil.
func (c *Cloud) validToken(id string) *token {
	t := c.tokens[id]
	if t == nil || t.revoked || !c.now().Before(t.expires) {
		return nil
	}
	return t
}

func (c *Cloud) revoke(match func(*token) bool) {
	for _, t := range c.tokens {
		t.revoked = t.revoked || match(t)
	}
}

// A reference names a user or project by id, or by name and domain.
type reference struct {
	named

	Domain   named  `json:"domain"`
	Password string `json:"password"`
}

func (r reference) names(id, name string) bool {
	if r.ID != "" {
		return r.ID == id
	}
	return collate(r.Name) == collate(name) &&
		(r.Domain.ID == defaultDomain.ID || collate(r.Domain.Name) == collate(defaultDomain.Name))
}

func (r reference) check(kind string) error {
	if r.ID == "" && r.Domain == (named{}) {
		return identityError(http.StatusBadRequest, "Invalid input for field %s: 'domain' is a required property.", kind)
	}
	return nil
}

type identity struct {
	Methods  []string `json:"methods"`
	Token    named    `json:"token"`
	Password struct {
		User reference `json:"user"`
	} `json:"password"`
	Credential struct {
		named

		Secret string    `json:"secret"`
		User   reference `json:"user"`
	} `json:"application_credential"`
}

func (c *Cloud) issueToken(r *call) (reply, error) {
	var in struct {
		Auth struct {
			Identity identity `json:"identity"`
			Scope    *struct {
				Project *reference `json:"project"`
			} `json:"scope"`
		} `json:"auth"`
	}
	if err := json.Unmarshal(r.body, &in); err != nil || len(in.Auth.Identity.Methods) == 0 {
		return reply{}, identityError(http.StatusBadRequest, "Invalid input for field auth.")
	}
	now := c.now()
	t := &token{method: in.Auth.Identity.Methods[0], issued: now, expires: now.Add(c.tokenTTL)}
	if err := c.identify(t, in.Auth.Identity); err != nil {
		return reply{}, err
	}
	if scope := in.Auth.Scope; scope != nil {
		if err := c.scope(t, scope.Project); err != nil {
			return reply{}, err
		}
	}
	if t.project != nil {
		t.roles = slices.Clone(t.user.roles[t.project.ID])
		if !t.project.Enabled || len(t.roles) == 0 {
			return reply{}, errUnauthorized
		}
	}
	if !t.user.Enabled {
		return reply{}, identityError(http.StatusUnauthorized, "The account is disabled for user: %s.", t.user.ID)
	}
	maps.DeleteFunc(c.tokens, func(_ string, old *token) bool { return now.After(old.expires) })
	id := "gAAAAA" + rand.Text()
	c.tokens[id] = t
	return reply{status: http.StatusCreated, body: t.view(r.origin()), token: id}, nil
}

func (c *Cloud) identify(t *token, in identity) error {
	switch t.method {
	case "password":
		if err := in.Password.User.check("identity/password/user"); err != nil {
			return err
		}
		if t.user = c.findUser(in.Password.User); t.user == nil || t.user.password != in.Password.User.Password {
			return errUnauthorized
		}
	case "token":
		parent := c.validToken(in.Token.ID)
		if parent == nil {
			return errNoToken
		}
		t.user, t.expires = parent.user, parent.expires
	case "application_credential":
		cred, err := c.findCredential(in.Credential.named, in.Credential.User)
		if err != nil {
			return err
		}
		if cred.secret != in.Credential.Secret {
			return errUnauthorized
		}
		t.user, t.project, t.credential = cred.user, cred.project, cred
	default:
		return errUnauthorized
	}
	return nil
}

func (c *Cloud) scope(t *token, ref *reference) error {
	if t.credential != nil {
		return identityError(http.StatusUnauthorized, "Error authenticating with application credential: Application credentials cannot request a scope.")
	}
	if ref == nil {
		return errUnauthorized // Nobody has a role on a domain or on the system.
	}
	if err := ref.check("scope/project"); err != nil {
		return err
	}
	for _, p := range c.projects {
		if ref.names(p.ID, p.Name) {
			t.project = p
			return nil
		}
	}
	return errUnauthorized
}

func (c *Cloud) findUser(ref reference) *user {
	for _, u := range c.users {
		if ref.names(u.ID, u.Name) {
			return u
		}
	}
	return nil
}

func (c *Cloud) findCredential(ref named, owner reference) (*credential, error) {
	if ref.ID != "" {
		return lookUp(c.credentials, "Application Credential", ref.ID)
	}
	u := c.findUser(owner)
	for _, cred := range c.credentials {
		if cred.user == u && cred.name == ref.Name {
			return cred, nil
		}
	}
	return nil, errUnauthorized
}

var errNoToken = identityError(http.StatusNotFound, "Failed to validate token")

func (c *Cloud) showToken(r *call) (reply, error) {
	id := r.Header.Get("X-Subject-Token")
	t := c.validToken(id)
	if t == nil {
		return reply{}, errNoToken
	}
	return reply{status: http.StatusOK, body: t.view(r.origin()), token: id}, nil
}

func (c *Cloud) revokeToken(r *call) (reply, error) {
	t := c.validToken(r.Header.Get("X-Subject-Token"))
	if t == nil {
		return reply{}, errNoToken
	}
	t.revoked = true
	return noContent()
}

func (t *token) view(origin string) object {
	v := object{
		"methods":    []string{t.method},
		"user":       object{"id": t.user.ID, "name": t.user.Name, "domain": defaultDomain},
		"issued_at":  t.issued.UTC().Format(identityTime),
		"expires_at": t.expires.UTC().Format(identityTime),
	}
	if t.project != nil {
		v["project"] = object{"id": t.project.ID, "name": t.project.Name, "domain": defaultDomain}
		v["roles"] = t.roles
		v["catalog"] = catalog(origin)
	}
	if t.credential != nil {
		v["application_credential"] = object{"id": t.credential.id, "name": t.credential.name, "restricted": true}
	}
	return object{"token": v}
}

func catalog(origin string) []object {
	service := func(name, kind, url string) object {
		endpoint := object{"id": name + "-public", "interface": "public", "region": region, "region_id": region, "url": url}
		return object{"id": name, "name": name, "type": kind, "endpoints": []object{endpoint}}
	}
	return []object{
		service("keystone", "identity", origin+IdentityPath+"/v3"),
		service("neutron", "network", origin+NetworkPath),
		service("nova", "compute", origin+ComputePath),
	}
}
