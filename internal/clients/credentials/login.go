package credentials

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// besideFirst returns the places of a key, which the openstack client takes under auth or beside it.
func besideFirst(names ...string) []string {
	keys := append([]string{}, names...)
	for _, name := range names {
		keys = append(keys, underAuth+name)
	}
	return keys
}

// agreed returns the first of some settings that is given, which must have one value in all its places.
// Of a project, a domain or a token, older clients prefer the one under auth, and newer ones the other.
func (s *settings) agreed(names ...string) string {
	files := &settings{Layer: s.Layer}
	for _, name := range names {
		value, written := s.text(underAuth+name, name), files.text(name, underAuth+name)
		for _, key := range besideFirst(name, strings.ReplaceAll(name, "_", "-")) {
			if found := files.text(key); found != "" && found != written {
				s.err = cmp.Or(s.err, fmt.Errorf("%s has two values, under auth or beside it, and openstack clients differ on which counts: keep one", name))
			}
		}
		if value != "" {
			return value
		}
	}
	return ""
}

// login fills in who logs in, how, and for which project.
func (s *settings) login(c *Credentials) error {
	user, errUser := s.name("user", s.text(besideFirst("user_id")...), s.text(besideFirst("username", "user_name")...))
	project, errProject := s.name("project", s.agreed("project_id", "tenant_id"), s.agreed("project_name", "tenant_name"))
	password, token := Secret(s.raw(besideFirst("password")...)), Secret(s.agreed("token", "auth_token"))
	app := ApplicationCredential{
		ID: s.text(besideFirst("application_credential_id")...), Name: s.text(besideFirst("application_credential_name")...),
		Secret: Secret(s.raw(besideFirst("application_credential_secret")...)),
	}
	implied := "password"
	switch {
	// Beside a password, the client passes over one that is not under auth.
	case s.raw(underAuth+"application_credential_secret", underAuth+"application_credential_id") != "", password == "" && app != ApplicationCredential{}:
		implied = "applicationcredential"
	case password == "" && token != "":
		implied = "token"
	}
	switch strings.TrimPrefix(strings.ToLower(cmp.Or(s.text("auth_type", "auth_plugin"), implied)), "v3") {
	case "password":
		c.User, c.Project, c.Password = user, project, password
		switch {
		case user == (Name{}):
			return errors.New("the login has no user: set username and password, or an application credential")
		case password == "":
			return errors.New("the login has no password: add password under auth (Horizon's download leaves it out)")
		}
		return cmp.Or(errUser, errProject)
	case "applicationcredential":
		// Keystone refuses a scope here: the credential has its own project.
		c.User, c.ApplicationCredential = user, app
		switch {
		case app.Secret == "":
			return errors.New("application_credential_secret is missing")
		case app.ID == "" && (app.Name == "" || user == Name{}):
			return errors.New("set application_credential_id, or application_credential_name with its user")
		}
	case "token":
		c.Project, c.Token = project, token
		if token == "" {
			return errors.New("token is missing")
		}
		if strings.ContainsFunc(string(token), func(r rune) bool { return r <= ' ' || r > '~' }) {
			return errors.New("token holds a space, a line break or another character that no token has: paste it again, on one line")
		}
	default:
		return errors.New("auth_type must be password, v3applicationcredential or token: for single sign-on or a second factor, create an application credential")
	}
	return nil
}

// name keeps only what identifies a user or a project, as Keystone wants no more. It returns an error
// beside the name if the openstack client would look in another domain for a password login.
func (s *settings) name(of, id, name string) (Name, error) {
	if id != "" || name == "" {
		return Name{ID: id}, nil
	}
	n := Name{Name: name}
	choose := func(id, name string) bool {
		if n.DomainID = id; id == "" {
			n.DomainName = name
		}
		return id+name != ""
	}
	ownID, ownName := s.agreed(of+"_domain_id"), s.agreed(of+"_domain_name")
	switch {
	case s.flat && choose(ownID, ownName),
		choose(cmp.Or(ownID, s.agreed("domain_id"), s.agreed("default_domain_id")), cmp.Or(ownName, s.agreed("domain_name"))),
		choose(s.agreed("default_domain"), s.agreed("default_domain_name")):
	// A lone user or project domain stands for both.
	case !s.flat && (choose(s.agreed("user_domain_id"), s.agreed("user_domain_name")) || choose(s.agreed("project_domain_id"), s.agreed("project_domain_name"))):
		if s.text("identity_api_version") == "3" && !strings.EqualFold(n.DomainID+n.DomainName, "default") {
			return n, fmt.Errorf("the %s has no domain, and with identity_api_version the openstack client takes the default one: set %[1]s_domain_name", of)
		}
	default:
		n.DomainID = "default"
	}
	return n, nil
}
