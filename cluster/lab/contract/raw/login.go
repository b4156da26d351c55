package raw

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"sigs.k8s.io/yaml"
)

const tokensPath = "/auth/tokens"

// A Cloud is one entry of a clouds.yaml.
type Cloud struct {
	AuthType        string `json:"auth_type,omitempty"`
	Auth            Auth   `json:"auth"`
	Region          string `json:"region_name,omitempty"`
	NetworkEndpoint string `json:"network_endpoint_override,omitempty"`
	ComputeEndpoint string `json:"compute_endpoint_override,omitempty"`
}

// Auth holds a password, an application credential or a token.
type Auth struct {
	URL              string `json:"auth_url"`
	Username         string `json:"username,omitempty"`
	Password         string `json:"password,omitempty"`
	UserDomain       string `json:"user_domain_name,omitempty"`
	ProjectID        string `json:"project_id,omitempty"`
	ProjectName      string `json:"project_name,omitempty"`
	ProjectDomain    string `json:"project_domain_name,omitempty"`
	CredentialID     string `json:"application_credential_id,omitempty"`
	CredentialSecret string `json:"application_credential_secret,omitempty"`
	Token            string `json:"token,omitempty"`
}

type cloudsFile struct {
	Clouds map[string]Cloud `json:"clouds"`
}

// ParseCloud returns the named entry of a clouds.yaml.
func ParseCloud(cloudsYAML []byte, name string) (Cloud, error) {
	var file cloudsFile
	if yaml.Unmarshal(cloudsYAML, &file) != nil {
		// The parser's own message may quote a password.
		return Cloud{}, errors.New("cannot parse clouds.yaml")
	}
	cloud, found := file.Clouds[name]
	if !found {
		return Cloud{}, fmt.Errorf("cannot find the cloud %q in clouds.yaml", name)
	}
	return cloud, nil
}

// YAML returns a clouds.yaml that holds only this cloud, under the name.
func (c Cloud) YAML(name string) []byte {
	out, err := yaml.Marshal(cloudsFile{Clouds: map[string]Cloud{name: c}})
	if err != nil {
		panic(err) // A struct of strings always encodes.
	}
	return out
}

// Endpoints replace a cloud's own, usually with those of proxies. An empty one
// replaces nothing.
type Endpoints struct {
	AuthURL    string
	NetworkURL string
	ComputeURL string
}

// Via returns the cloud as reached through other endpoints.
func (c Cloud) Via(e Endpoints) Cloud {
	c.Auth.URL, c.NetworkEndpoint = cmp.Or(e.AuthURL, c.Auth.URL), cmp.Or(e.NetworkURL, c.NetworkEndpoint)
	c.ComputeEndpoint = cmp.Or(e.ComputeURL, c.ComputeEndpoint)
	return c
}

// Login logs in to the named cloud of a clouds.yaml.
func Login(ctx context.Context, cloudsYAML []byte, name string) (*Client, error) {
	cloud, err := ParseCloud(cloudsYAML, name)
	if err != nil {
		return nil, err
	}
	return cloud.Login(ctx)
}

// LoginFromEnv logs in to the named cloud of the file at OS_CLIENT_CONFIG_FILE.
func LoginFromEnv(ctx context.Context, name string) (*Client, error) {
	path := os.Getenv("OS_CLIENT_CONFIG_FILE")
	if path == "" {
		return nil, errors.New("cannot find a cloud: set OS_CLIENT_CONFIG_FILE to a clouds.yaml, or run under `bin/lab exec`")
	}
	cloudsYAML, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read OS_CLIENT_CONFIG_FILE: %w", err)
	}
	return Login(ctx, cloudsYAML, name)
}

type entity struct {
	ID string `json:"id"`
}

// Login gets a token and finds Neutron in its catalog. NetworkURL stays empty if
// the catalog has none.
func (c Cloud) Login(ctx context.Context) (*Client, error) {
	client := &Client{AuthURL: strings.TrimSuffix(strings.TrimSuffix(c.Auth.URL, "/"), "/v3") + "/v3", region: c.Region}
	var out struct {
		Token struct {
			User, Project entity
			Catalog       []struct {
				Type      string
				Endpoints []struct{ Interface, Region, URL string }
			}
		}
	}
	header, err := client.send(ctx, http.MethodPost, client.AuthURL+tokensPath, Object{"auth": c.Auth.request()}, &out)
	if err != nil {
		return nil, err
	}
	network := c.NetworkEndpoint
	for _, service := range out.Token.Catalog {
		for _, e := range service.Endpoints {
			switch {
			case e.Interface != "public" || c.Region != "" && c.Region != e.Region:
			case service.Type == "network":
				network = cmp.Or(network, e.URL)
			case service.Type == "compute":
				client.ComputeURL = cmp.Or(c.ComputeEndpoint, e.URL)
			}
		}
	}
	client.NetworkURL = strings.TrimSuffix(strings.TrimSuffix(network, "/"), "/v2.0")
	client.token, client.UserID, client.ProjectID = header.Get("X-Subject-Token"), out.Token.User.ID, out.Token.Project.ID
	return client, nil
}

func (a Auth) request() Object {
	method, proof := "password", Object{"user": Object{"name": a.Username, "password": a.Password, "domain": Object{"name": a.UserDomain}}}
	switch {
	case a.CredentialID != "":
		method, proof = "application_credential", Object{"id": a.CredentialID, "secret": a.CredentialSecret}
	case a.Token != "":
		method, proof = "token", Object{"id": a.Token}
	}
	auth := Object{"identity": Object{"methods": []string{method}, method: proof}}
	switch {
	case a.ProjectID != "":
		auth["scope"] = Object{"project": Object{"id": a.ProjectID}}
	case a.ProjectName != "":
		auth["scope"] = Object{"project": Object{"name": a.ProjectName, "domain": Object{"name": a.ProjectDomain}}}
	}
	return auth
}

// RevokeToken revokes the client's own token.
func (c *Client) RevokeToken(ctx context.Context) error {
	return c.Keystone(ctx, http.MethodDelete, tokensPath, nil, nil)
}

// CreateCredential makes an application credential for the client's user and
// project, and returns a cloud that logs in with it.
func (c *Client) CreateCredential(ctx context.Context, name string) (Cloud, error) {
	made, err := exchange[struct{ ID, Secret string }](ctx, c.Keystone, http.MethodPost, c.credentialsPath(), "application_credential", Object{"name": name})
	if err != nil {
		return Cloud{}, err
	}
	return Cloud{AuthType: "v3applicationcredential", Region: c.region, Auth: Auth{URL: c.AuthURL, CredentialID: made.ID, CredentialSecret: made.Secret}}, nil
}

// DeleteCredential deletes one of the user's application credentials.
func (c *Client) DeleteCredential(ctx context.Context, id string) error {
	return c.Keystone(ctx, http.MethodDelete, c.credentialsPath()+"/"+id, nil, nil)
}

func (c *Client) credentialsPath() string { return "/users/" + c.UserID + "/application_credentials" }
