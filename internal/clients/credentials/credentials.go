// Package credentials reads OpenStack credentials from the data of a Secret.
//
// A tenant writes that data, so nothing here reads a file or the environment,
// as the usual clouds.yaml loaders do, and no error repeats a secret value.
package credentials

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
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

// A Source says which credentials of a Secret to use.
type Source struct {
	// Key holds clouds.yaml, or the JSON of crossplane-contrib/provider-openstack.
	Key         string
	Cloud       string
	Region      string
	CABundleKey string
}

// Parse reads credentials from a Secret's data.
func Parse(data map[string][]byte, src Source) (Credentials, error) {
	doc, err := value(data, src.Key)
	if err != nil {
		return Credentials{}, err
	}
	entry, err := decode(doc, src.Cloud)
	if err == nil {
		entry, err = entry.in(text(src.Region))
	}
	if err != nil {
		return Credentials{}, fmt.Errorf("key %q: %w", src.Key, err)
	}
	c, err := entry.credentials()
	if err != nil {
		return Credentials{}, fmt.Errorf("key %q: %w", src.Key, err)
	}
	if c.TLS, err = entry.tls(data, src.CABundleKey); err != nil {
		return Credentials{}, err
	}
	return c, nil
}

func value(data map[string][]byte, key string) ([]byte, error) {
	v, ok := data[key]
	if !ok {
		return nil, fmt.Errorf("there is no key %q, only %s", key, some(slices.Sorted(maps.Keys(data))))
	}
	return v, nil
}

// some lists names briefly enough for a condition.
func some(names []string) string {
	const most = 10
	if len(names) > most {
		return fmt.Sprintf("%.64q and %d more", names[:most], len(names)-most)
	}
	return fmt.Sprintf("%.64q", names)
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

func (e entry) credentials() (Credentials, error) {
	c := Credentials{
		Region:    string(e.RegionName),
		Interface: strings.TrimSuffix(strings.ToLower(string(cmp.Or(e.NetworkInterface, e.Interface, e.EndpointType, "public"))), "url"),
	}
	if !slices.Contains([]string{"public", "internal", "admin"}, c.Interface) {
		return c, errors.New("interface must be public, internal or admin")
	}

	var err error
	if c.AuthURL, err = BaseURL(string(e.Auth.AuthURL), "v3"); err != nil {
		return c, fmt.Errorf("auth_url %w", err)
	}
	if strings.HasSuffix(c.AuthURL, "/v2.0/v3/") {
		return c, errors.New("auth_url is Keystone's retired v2.0 API: end it with /v3")
	}
	if e.NetworkEndpointOverride != "" {
		if c.NetworkEndpoint, err = BaseURL(string(e.NetworkEndpointOverride), "v2.0"); err != nil {
			return c, fmt.Errorf("network_endpoint_override %w", err)
		}
	}
	return c, e.login(&c)
}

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
	}
	return strings.TrimSuffix(strings.TrimRight(u.String(), "/"), "/"+version) + "/" + version + "/", nil
}
