package credentials

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Stack is all the settings of one cloud. The provider and netpol both read it here, by
// the rules of the openstack client, so that one file leads all three to one project.
type Stack struct {
	// Cloud is its entry in clouds.yaml and secure.yaml, and Profile what that builds on.
	Cloud, Profile Layer
	// Override gives a setting from outside the files, or "". It counts as written beside auth.
	Override func(key string) string
	// Load returns the file that a setting such as cacert names.
	Load func(key, path string) ([]byte, error)

	// flat is set for contrib's JSON, in which a name with no domain of its own is in the default one.
	flat bool
}

// settings are a stack's layers, merged. err is the first value that could not be read.
type settings struct {
	Layer

	override func(key string) string
	flat     bool
	err      error
}

// raw returns the first of some settings that has a value, as it was typed.
func (s *settings) raw(keys ...string) string {
	for _, key := range keys {
		var value string
		if s.override != nil && !strings.HasPrefix(key, underAuth) {
			value = s.override(key)
		}
		if value == "" {
			s.err = cmp.Or(s.err, malformed(new(s.Layer[key]).Decode(&value)))
		}
		if value != "" {
			return value
		}
	}
	return ""
}

func (s *settings) text(keys ...string) string { return strings.TrimSpace(s.raw(keys...)) }

// Credentials merges the settings.
func (st Stack) Credentials() (Credentials, error) {
	s := &settings{Layer: st.Cloud.Over(st.Profile), override: st.Override, flat: st.flat}
	var c Credentials
	region, err := st.enterRegion(s)
	err = cmp.Or(err, s.endpoints(&c, region), s.refuseUnsupported(), s.login(&c))
	if err == nil {
		c.TLS, err = s.tls(st.Load)
	}
	if err = cmp.Or(s.err, err); err != nil {
		return Credentials{}, err
	}
	return c, nil
}

// A region is a name, alone or as the name field of a mapping.
type region struct {
	Name string `yaml:"name"`
	// Values override the cloud's settings in this region.
	Values yaml.Node `yaml:"values"`
}

func (r *region) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind == yaml.ScalarNode {
		return n.Decode(&r.Name)
	}
	type fields region
	return n.Decode((*fields)(r))
}

// enterRegion returns the region that is named, or else the first that is listed, and applies its values.
// A cloud that says anything of regions hides all that its profile does.
func (st Stack) enterRegion(s *settings) (string, error) {
	from := &settings{Layer: st.Cloud, override: st.Override}
	if st.Cloud["regions"].Kind == 0 && st.Cloud["region_name"].Value == "" {
		from.Layer = st.Profile
	}
	var listed []region
	if err := new(from.Layer["regions"]).Decode(&listed); err != nil {
		return "", malformed(err)
	}
	name, _, _ := strings.Cut(from.text("region_name"), ",")
	i := slices.IndexFunc(listed, func(r region) bool { return name == "" || strings.TrimSpace(r.Name) == name })
	if i < 0 {
		return name, from.err
	}
	return strings.TrimSpace(listed[i].Name), s.add("", listed[i].Values)
}

// endpoints fills in where Keystone, Neutron and Nova are.
func (s *settings) endpoints(c *Credentials, region string) (err error) {
	c.Region = cmp.Or(s.text("network_region_name"), region)
	c.Interface = cmp.Or(s.text("network_endpoint_type", "network_interface", "endpoint_type", "interface"), "public")
	if c.Interface = strings.TrimSuffix(strings.ToLower(c.Interface), "url"); !slices.Contains([]string{"public", "internal", "admin"}, c.Interface) {
		return errors.New("interface must be public, internal or admin")
	}
	// Public clouds have one Keystone for each region.
	url := func(name, text, version string) (string, error) {
		if text = strings.ReplaceAll(text, "{region_name}", region); strings.ContainsAny(text, "{}") {
			return "", fmt.Errorf("%s has a placeholder other than {region_name}: write its value", name)
		}
		base, err := BaseURL(text, version)
		if err != nil {
			return "", fmt.Errorf("%s %w", name, err)
		}
		return base, nil
	}
	if c.AuthURL, err = url("auth_url", s.text(besideFirst("auth_url")...), "v3"); err != nil {
		return err
	}
	if strings.HasSuffix(c.AuthURL, "/v2.0/v3/") {
		return errors.New("auth_url is Keystone's retired v2.0 API: end it with /v3")
	}
	if override := s.text("compute_endpoint_override", "compute_endpoint"); override != "" {
		if c.ComputeEndpoint, err = url("compute_endpoint_override", override, ComputeVersion); err != nil {
			return err
		}
	}
	if override := s.text("network_endpoint_override", "network_endpoint"); override != "" {
		c.NetworkEndpoint, err = url("network_endpoint_override", override, "v2.0")
	}
	return err
}

// unsupported are the keys by which the openstack client would log in elsewhere, or call another
// service, unless they have one of the harmless values.
var unsupported = []struct {
	key, wayOut string
	harmless    []string
}{
	{"trust_id", "use an application credential", nil},
	{"service_provider", "use an application credential of that cloud", nil},
	{"system_scope", "log in to a project", []string{"false"}},
	{"identity_api_version", "set it to 3", []string{"3", "3.0", "v3"}},
	{"network_service_type", "set network_endpoint_override", []string{"network"}},
	{"network_service_name", "set network_endpoint_override", []string{"neutron"}},
}

func (s *settings) refuseUnsupported() error {
	for _, u := range unsupported {
		if value := s.text(besideFirst(u.key)...); value != "" && !slices.Contains(u.harmless, strings.ToLower(value)) {
			return fmt.Errorf("%s is not supported as it is: remove it, or %s", u.key, u.wayOut)
		}
	}
	return nil
}
