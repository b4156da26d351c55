package credentials

import (
	"cmp"
	"errors"
	"strings"
)

// login fills in who logs in, how, and for which project.
func (e entry) login(c *Credentials) error {
	a := e.Auth
	if a.TrustID != "" {
		// Left out, it would give a login to the user's default project instead.
		return errors.New("trust_id is not supported: use an application credential")
	}
	c.User = e.name(a.UserID, a.Username, a.UserDomainID, a.UserDomainName)
	c.Project = e.name(cmp.Or(a.ProjectID, a.TenantID), cmp.Or(a.ProjectName, a.TenantName), a.ProjectDomainID, a.ProjectDomainName)

	switch e.authType() {
	case "password":
		c.Password = a.Password
		switch {
		case c.User == (Name{}):
			return errors.New("the login has no user: set username and password, or an application credential")
		case c.Password == "":
			return errors.New("the login has no password: add password under auth (Horizon's download leaves it out)")
		}
	case "applicationcredential":
		// Keystone refuses a scope here: the credential has its own project.
		c.Project = Name{}
		c.ApplicationCredential = ApplicationCredential{
			ID: string(a.ApplicationCredentialID), Name: string(a.ApplicationCredentialName), Secret: a.ApplicationCredentialSecret,
		}
		switch {
		case a.ApplicationCredentialSecret == "":
			return errors.New("application_credential_secret is missing")
		case a.ApplicationCredentialID == "" && (a.ApplicationCredentialName == "" || c.User == Name{}):
			return errors.New("set application_credential_id, or application_credential_name with its user")
		}
	case "token":
		c.User, c.Token = Name{}, Secret(strings.TrimSpace(string(cmp.Or(a.Token, e.Token))))
		if c.Token == "" {
			return errors.New("token is missing")
		}
		if strings.ContainsFunc(string(c.Token), func(r rune) bool { return r <= ' ' || r > '~' }) {
			return errors.New("token holds a space, a line break or another character that no token has: paste it again, on one line")
		}
	default:
		return errors.New("auth_type must be password, v3applicationcredential or token: for single sign-on, create an application credential")
	}
	return nil
}

// authType returns auth_type with no version, or else what the entry implies.
func (e entry) authType() string {
	switch {
	case e.AuthType != "":
		return strings.TrimPrefix(strings.ToLower(string(e.AuthType)), "v3")
	case e.Auth.ApplicationCredentialSecret != "" || e.Auth.ApplicationCredentialID != "":
		return "applicationcredential"
	case e.Auth.Password == "" && cmp.Or(e.Auth.Token, e.Token) != "":
		return "token"
	}
	return "password"
}

// name keeps only what identifies a user or project, as Keystone wants no more.
func (e entry) name(id, name, domainID, domainName text) Name {
	if id != "" || name == "" {
		return Name{ID: string(id)}
	}
	a := e.Auth
	// A lone user or project domain stands for both.
	for _, d := range [][2]text{
		{domainID, domainName},
		{a.DomainID, a.DomainName},
		{cmp.Or(a.DefaultDomainID, a.DefaultDomain, e.DefaultDomain), a.DefaultDomainName},
		{a.UserDomainID, a.UserDomainName},
		{a.ProjectDomainID, a.ProjectDomainName},
	} {
		if d[0] != "" {
			return Name{Name: string(name), DomainID: string(d[0])}
		}
		if d[1] != "" {
			return Name{Name: string(name), DomainName: string(d[1])}
		}
	}
	return Name{Name: string(name), DomainID: "default"}
}
