package credentials

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A text is a setting as it was typed, less any spaces around it.
type text string

func (t *text) UnmarshalYAML(n *yaml.Node) error {
	var s string
	err := n.Decode(&s)
	*t = text(strings.TrimSpace(s))
	return err
}

// A region is a name, alone or as the name field of a mapping.
type region struct {
	Name text `yaml:"name"`
	// Values override the entry's settings in this region.
	Values yaml.Node `yaml:"values"`
}

func (r *region) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind == yaml.ScalarNode {
		return n.Decode(&r.Name)
	}
	type fields region
	return n.Decode((*fields)(r))
}

type auth struct {
	AuthURL                     text   `yaml:"auth_url"`
	Username                    text   `yaml:"username"`
	UserID                      text   `yaml:"user_id"`
	Password                    Secret `yaml:"password"`
	Token                       Secret `yaml:"token"`
	ApplicationCredentialID     text   `yaml:"application_credential_id"`
	ApplicationCredentialName   text   `yaml:"application_credential_name"`
	ApplicationCredentialSecret Secret `yaml:"application_credential_secret"`
	ProjectID                   text   `yaml:"project_id"`
	ProjectName                 text   `yaml:"project_name"`
	TrustID                     text   `yaml:"trust_id"`
	TenantID                    text   `yaml:"tenant_id"`
	TenantName                  text   `yaml:"tenant_name"`
	UserDomainID                text   `yaml:"user_domain_id"`
	UserDomainName              text   `yaml:"user_domain_name"`
	ProjectDomainID             text   `yaml:"project_domain_id"`
	ProjectDomainName           text   `yaml:"project_domain_name"`
	DomainID                    text   `yaml:"domain_id"`
	DomainName                  text   `yaml:"domain_name"`
	DefaultDomain               text   `yaml:"default_domain"`
	DefaultDomainID             text   `yaml:"default_domain_id"`
	DefaultDomainName           text   `yaml:"default_domain_name"`
}

// An entry is one cloud of a clouds.yaml.
type entry struct {
	Auth                    auth     `yaml:"auth"`
	AuthType                text     `yaml:"auth_type"`
	Token                   Secret   `yaml:"token"`
	DefaultDomain           text     `yaml:"default_domain"`
	RegionName              text     `yaml:"region_name"`
	Regions                 []region `yaml:"regions"`
	Interface               text     `yaml:"interface"`
	NetworkInterface        text     `yaml:"network_interface"`
	EndpointType            text     `yaml:"endpoint_type"`
	NetworkEndpointOverride text     `yaml:"network_endpoint_override"`
	Verify                  text     `yaml:"verify"`
	Insecure                text     `yaml:"insecure"`
	CACert                  text     `yaml:"cacert"`
	Cert                    text     `yaml:"cert"`
	Key                     text     `yaml:"key"`
}

// A document is a clouds.yaml, or else the flat JSON object of
// crossplane-contrib/provider-openstack.
type document struct {
	Clouds map[string]yaml.Node `yaml:"clouds"`

	Auth              auth      `yaml:",inline"`
	UserName          text      `yaml:"user_name"`
	Region            text      `yaml:"region"`
	EndpointType      text      `yaml:"endpoint_type"`
	EndpointOverrides yaml.Node `yaml:"endpoint_overrides"`
	Insecure          text      `yaml:"insecure"`
	CACertFile        text      `yaml:"cacert_file"`
	Cert              text      `yaml:"cert"`
	Key               text      `yaml:"key"`
}

func decode(data []byte, cloud string) (entry, error) {
	var doc document
	if err := unmarshal(data, &doc); err != nil {
		return entry{}, err
	}
	// A misplaced line is no cloud, and may be a password: it must not be listed.
	maps.DeleteFunc(doc.Clouds, func(_ string, n yaml.Node) bool { return cmp.Or(n.Alias, &n).Kind != yaml.MappingNode })
	names := slices.Sorted(maps.Keys(doc.Clouds))
	switch {
	case len(names) == 0 && doc.Auth.AuthURL != "":
		return doc.flat()
	case len(names) == 0:
		return entry{}, errors.New("it lists no cloud: it must hold a clouds.yaml, which starts with \"clouds:\"")
	case cloud == "" && len(names) > 1:
		return entry{}, fmt.Errorf("it lists the clouds %s: choose one with spec.cloud", some(names))
	}
	node, ok := doc.Clouds[cmp.Or(cloud, names[0])]
	if !ok {
		return entry{}, fmt.Errorf("it has no cloud %q: set spec.cloud to one of %s", cloud, some(names))
	}
	var e entry
	err := node.Decode(&e)
	return e, malformed(err)
}

// in returns the entry as it is for a region, or else for the one that it names.
func (e entry) in(name text) (entry, error) {
	if name = cmp.Or(name, e.RegionName); name == "" && len(e.Regions) == 1 {
		name = e.Regions[0].Name
	}
	var err error
	if i := slices.IndexFunc(e.Regions, func(r region) bool { return r.Name == name }); i >= 0 {
		err = e.Regions[i].Values.Decode(&e)
	}
	e.RegionName = name
	return e, malformed(err)
}

func (d document) flat() (entry, error) {
	e := entry{
		Auth: d.Auth, RegionName: d.Region, Interface: d.EndpointType,
		Insecure: d.Insecure, CACert: d.CACertFile, Cert: d.Cert, Key: d.Key,
	}
	e.Auth.Username = cmp.Or(d.UserName, d.Auth.Username)
	// In that format a name with no domain of its own is in the default domain.
	e.DefaultDomain = "default"

	// Every value of that format is a string, so this object may come as one.
	var overrides map[string]text
	var err error
	switch n := d.EndpointOverrides; n.Kind {
	case 0:
	case yaml.ScalarNode:
		err = unmarshal([]byte(n.Value), &overrides)
	default:
		err = n.Decode(&overrides)
	}
	if err != nil {
		return entry{}, errors.New(`endpoint_overrides must be an object such as {"network": "https://neutron.example.org"}`)
	}
	e.NetworkEndpointOverride = overrides["network"]
	return e, nil
}
