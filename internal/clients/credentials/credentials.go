// Package credentials reads OpenStack credentials from the data of a Secret.
//
// A tenant writes that data, so nothing here reads a file or the environment,
// as the usual clouds.yaml loaders do, and no error repeats a secret value.
package credentials

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// A Secret is a value that must not be shown. It prints as a placeholder.
type Secret string

const redacted = "[redacted]"

func (Secret) String() string { return redacted }

// GoString hides the value from %#v.
func (Secret) GoString() string { return redacted }

// MarshalText hides the value from structured logs.
func (Secret) MarshalText() ([]byte, error) { return []byte(redacted), nil }

// Credentials are all that is needed to log in and find Neutron. They are
// comparable: equal credentials may share a login.
type Credentials struct {
	// AuthURL is Keystone's v3 URL, ending in a slash.
	AuthURL string
	// Exactly one of Password, ApplicationCredential.Secret and Token is set.
	Password              Secret
	ApplicationCredential ApplicationCredential
	Token                 Secret

	User    Name
	Project Name

	// Region is empty if the catalog is expected to have only one.
	Region string
	// Interface is public, internal or admin.
	Interface string
	// NetworkEndpoint, if set, is used in place of the catalog's.
	NetworkEndpoint string
	// ComputeEndpoint is the same for Nova.
	ComputeEndpoint string
	TLS             TLS
}

// An ApplicationCredential is known by its id, or by its name and its user.
type ApplicationCredential struct {
	ID, Name string
	Secret   Secret
}

// A Name is a user or a project: an id, or else a name in a domain.
type Name struct {
	ID, Name             string
	DomainID, DomainName string
}

// minRedacted spares a secret so short that it occurs in words and ids by chance.
// Blanking those would garble them, and show what the secret is.
const minRedacted = 8

// Redact removes the credentials' secrets from text that a server sent.
func (c Credentials) Redact(text string, more ...Secret) string {
	for _, s := range slices.Concat(more, []Secret{c.Password, c.ApplicationCredential.Secret, c.Token}) {
		if len(s) >= minRedacted {
			text = strings.ReplaceAll(text, string(s), redacted)
		}
	}
	return text
}

// ComputeVersion is the version of Nova's API that has microversions.
const ComputeVersion = "v2.1"

// versioned matches a URL of Nova's that is whole. Older catalogs end it with the project.
var versioned = regexp.MustCompile(`/v2(\.1)?(/[^/]+)?/*$`)

// BaseURL checks a service's URL and ends it with the API version and a slash.
// Its errors complete a sentence that starts with the URL's name.
func BaseURL(raw, version string) (string, error) {
	u, err := url.Parse(raw)
	switch {
	case raw == "":
		return "", errors.New("is missing")
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		return "", errors.New("must be a URL that starts with https:// or http://")
	case u.User != nil || strings.ContainsAny(raw, "?#"):
		return "", errors.New("must not hold a user, a query or a fragment")
	case version == ComputeVersion && versioned.MatchString(u.Path):
		return strings.TrimRight(u.String(), "/") + "/", nil
	}
	return strings.TrimSuffix(strings.TrimRight(u.String(), "/"), "/"+version) + "/" + version + "/", nil
}
