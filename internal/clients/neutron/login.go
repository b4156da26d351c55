package neutron

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"github.com/provider-neutron/provider-neutron/internal/clients/credentials"
)

const (
	// minLifetime keeps a wrong clock from causing a login for every request.
	minLifetime = 30 * time.Second
	// maxLifetime keeps a token that never expires from overflowing a duration.
	maxLifetime = 24 * time.Hour
)

// issued is the part of Keystone's answer that matters here.
type issued struct {
	ExpiresAt time.Time             `json:"expires_at"`
	Project   tokens.Project        `json:"project"`
	Catalog   []tokens.CatalogEntry `json:"catalog"`
}

// login asks Keystone for a token. It avoids gophercloud's own authentication,
// which adds version requests that no deadline covers.
func (a *authenticator) login(ctx context.Context) (*token, error) {
	answer := a.ask(named(ctx, "auth/tokens"))
	if answer.Err != nil {
		return nil, a.loginFailure(answer.Err)
	}
	var body issued
	id := cmp.Or(credentials.Secret(answer.Header.Get("X-Subject-Token")), a.creds.Token)
	if answer.ExtractIntoStructPtr(&body, "token") != nil || id == "" || body.ExpiresAt.IsZero() {
		return nil, notSent(malformed(identity))
	}
	if body.Project.ID == "" {
		return nil, failure(ErrUnauthorized, "the login is for no project: set project_id or project_name")
	}

	lifetime := min(max(body.ExpiresAt.Sub(a.now()), minLifetime), maxLifetime)
	t := &token{id: id, renewAt: a.now().Add(lifetime * 9 / 10), expiresAt: a.now().Add(lifetime)}
	t.ProjectID, t.ProjectName, t.Endpoint = tidy(body.Project.ID), tidy(body.Project.Name), a.creds.NetworkEndpoint
	var err error
	if t.Endpoint == "" {
		t.Endpoint, t.Region, err = networkEndpoint(body.Catalog, a.creds)
	}
	t.nova = cmp.Or(a.creds.ComputeEndpoint, computeEndpoint(body.Catalog, a.creds.Interface, cmp.Or(t.Region, a.creds.Region)))
	return t, err
}

func (a *authenticator) ask(ctx context.Context) gophercloud.Result {
	c := a.creds
	if c.Token != "" && c.Project == (credentials.Name{}) {
		// The token has its own scope, and is allowed to describe itself.
		var r gophercloud.Result
		resp, err := a.keystone.Get(ctx, a.keystone.ServiceURL("auth", "tokens"), &r.Body, &gophercloud.RequestOpts{ //nolint:bodyclose // Get closes it.
			MoreHeaders: map[string]string{"X-Auth-Token": string(c.Token), "X-Subject-Token": string(c.Token)},
		})
		_, r.Header, r.Err = gophercloud.ParseResponse(resp, err)
		return r
	}
	return tokens.Create(ctx, a.keystone, &gophercloud.AuthOptions{
		UserID: c.User.ID, Username: c.User.Name, DomainID: c.User.DomainID, DomainName: c.User.DomainName,
		Password: string(c.Password), TokenID: string(c.Token),
		ApplicationCredentialID:     c.ApplicationCredential.ID,
		ApplicationCredentialName:   c.ApplicationCredential.Name,
		ApplicationCredentialSecret: string(c.ApplicationCredential.Secret),
		Scope: &gophercloud.AuthScope{
			ProjectID: c.Project.ID, ProjectName: c.Project.Name, DomainID: c.Project.DomainID, DomainName: c.Project.DomainName,
		},
	}).Result
}

func (a *authenticator) loginFailure(err error) error {
	var answer gophercloud.ErrUnexpectedResponseCode
	var transport *url.Error
	switch {
	case errors.As(err, &transport):
		return notSent(transportFailure(identity, err))
	case !errors.As(err, &answer):
		return notSent(malformed(identity))
	}

	// Keystone answers 401 whatever is wrong with a password login, so as not to
	// say what, and 404 for a token or an application credential that is gone.
	// A 403 in other words is a firewall's, and says nothing of the credentials.
	refused := answer.Actual == http.StatusUnauthorized || answer.Actual == http.StatusForbidden && isKeystoneError(answer.Body)
	gone := answer.Actual == http.StatusNotFound && isKeystoneError(answer.Body)
	switch {
	case refused && answer.ResponseHeader.Get("Openstack-Auth-Receipt") != "" && a.creds.ApplicationCredential.Secret != "":
		return failure(ErrUnauthorized, "Keystone asks for a second factor even with this application credential: "+
			"have an admin add [application_credential] to its user's multi_factor_auth_rules")
	case refused && answer.ResponseHeader.Get("Openstack-Auth-Receipt") != "":
		return failure(ErrUnauthorized, "Keystone asks this user for a second factor, which no program can give: create an application credential, and log in with that")
	case refused && a.creds.Password != "":
		return failure(ErrUnauthorized, "Keystone refused the login: the password is wrong, or the user or project is misnamed, disabled or deleted")
	case (refused || gone) && a.creds.Token != "":
		return failure(ErrUnauthorized, "Keystone refused the token: it has expired or been revoked, or its user or project is gone")
	case (refused || gone) && a.creds.Password == "":
		return failure(ErrUnauthorized, "Keystone refused the application credential: it is wrong, expired or deleted, or its user or project is gone")
	}
	return notSent(statusFailure(identity, answer.Actual))
}

func isKeystoneError(body []byte) bool {
	var doc struct{ Error struct{ Code int } }
	return json.Unmarshal(body, &doc) == nil && doc.Error.Code != 0
}

// notSent reclasses a failure in which Neutron saw nothing, such as any of a login.
func notSent(e *Error) *Error {
	return &Error{Fault: ErrUnavailable, Message: e.Message, Status: e.Status}
}

// endpoints returns a service's URLs by region.
func endpoints(catalog []tokens.CatalogEntry, kind, iface string) map[string]string {
	urls := map[string]string{}
	for _, entry := range catalog {
		for _, e := range entry.Endpoints {
			if r := tidy(cmp.Or(e.RegionID, e.Region)); entry.Type == kind && e.Interface == iface && urls[r] == "" {
				urls[r] = e.URL
			}
		}
	}
	return urls
}

// computeEndpoint returns "" if the catalog has no sound one, since most logins need none.
func computeEndpoint(catalog []tokens.CatalogEntry, iface, region string) string {
	urls := endpoints(catalog, "compute", iface)
	if region == "" && len(urls) == 1 {
		region = slices.Collect(maps.Keys(urls))[0]
	}
	endpoint, _ := credentials.BaseURL(urls[region], credentials.ComputeVersion)
	return endpoint
}

func networkEndpoint(catalog []tokens.CatalogEntry, c credentials.Credentials) (endpoint, region string, err error) {
	urls := endpoints(catalog, "network", c.Interface)
	regions := slices.Sorted(maps.Keys(urls))
	switch region = c.Region; {
	case len(regions) == 0:
		return "", "", failure(ErrUnauthorized, "Keystone's catalog has no %s endpoint for Neutron: set interface or network_endpoint_override", c.Interface)
	case region == "" && len(regions) == 1:
		region = regions[0]
	case urls[region] == "":
		return "", "", failure(ErrUnauthorized, "Keystone's catalog has Neutron in the regions %s: set spec.region to one of them", tidy(fmt.Sprintf("%q", regions)))
	}
	if endpoint, err = credentials.BaseURL(urls[region], "v2.0"); err != nil {
		return "", "", failure(ErrUnauthorized, "Neutron's URL in Keystone's catalog %v: set network_endpoint_override", err)
	}
	return endpoint, region, nil
}
