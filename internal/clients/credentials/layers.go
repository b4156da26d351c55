package credentials

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Layer is some of one cloud's settings. The zero value has none.
type Layer struct {
	// Profile names the public cloud that the settings build on.
	Profile string

	node *yaml.Node
}

// Layers returns, by name, the clouds in one section of a file, such as "clouds".
func Layers(data []byte, section string) (map[string]Layer, error) {
	var sections map[string]yaml.Node
	if err := unmarshal(data, &sections); err != nil {
		return nil, err
	}
	var clouds map[string]yaml.Node
	node := sections[section]
	if err := node.Decode(&clouds); err != nil {
		return nil, malformed(err)
	}
	layers := map[string]Layer{}
	for name, n := range clouds {
		// A misplaced line is no cloud, and may be a password: it must not be listed.
		if cmp.Or(n.Alias, &n).Kind != yaml.MappingNode {
			continue
		}
		var base struct{ Profile, Cloud text }
		if err := n.Decode(&base); err != nil {
			return nil, malformed(err)
		}
		layers[name] = Layer{Profile: string(cmp.Or(base.Profile, base.Cloud)), node: &n}
	}
	return layers, nil
}

// NewLayer returns the settings for which value gives any. It is asked for each by
// its key in clouds.yaml, and told whether that lies under auth.
func NewLayer(value func(key string, underAuth bool) string) Layer {
	scalar := func(s string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s} }
	mapping := func(t reflect.Type, underAuth bool) *yaml.Node {
		n := &yaml.Node{Kind: yaml.MappingNode}
		for f := range t.Fields() {
			if key := f.Tag.Get("yaml"); f.Type.Kind() == reflect.String {
				if v := value(key, underAuth); v != "" {
					n.Content = append(n.Content, scalar(key), scalar(v))
				}
			}
		}
		return n
	}
	n := mapping(reflect.TypeFor[entry](), false)
	n.Content = append(n.Content, scalar("auth"), mapping(reflect.TypeFor[auth](), true))
	return Layer{node: n}
}

// A Stack is all the settings of one cloud.
type Stack struct {
	// Layers each override those before them.
	Layers []Layer
	// Region replaces the layers', if it is set. Overrides outrank the region's values.
	Region    string
	Overrides Layer
	// Load returns the file that cacert, cert or key names.
	Load func(path string) ([]byte, error)
}

// Credentials merges the settings.
func (s Stack) Credentials() (Credentials, error) {
	e, err := s.merge()
	if err != nil {
		return Credentials{}, err
	}
	c, err := e.credentials()
	if err != nil {
		return Credentials{}, err
	}
	files := map[string][]byte{}
	for _, setting := range []struct {
		name string
		path *text
	}{{"cacert", &e.CACert}, {"cert", &e.Cert}, {"key", &e.Key}} {
		if *setting.path == "" || strings.Contains(string(*setting.path), "-----BEGIN") {
			continue
		}
		content, err := s.Load(string(*setting.path))
		if err != nil {
			return Credentials{}, fmt.Errorf("%s: %w", setting.name, err)
		}
		if len(content) == 0 {
			return Credentials{}, fmt.Errorf("%s: the file is empty", setting.name)
		}
		files[setting.name], *setting.path = content, text(setting.name)
	}
	c.TLS, err = e.tls(files, "")
	return c, err
}

func (s Stack) merge() (entry, error) {
	var e entry
	for _, l := range s.Layers {
		if err := l.applyTo(&e); err != nil {
			return e, err
		}
	}
	region := cmp.Or(text(s.Region), e.RegionName)
	if len(e.Regions) > 0 {
		region = cmp.Or(text(s.Region), e.Regions[0].Name)
	}
	e, err := e.in(region)
	if err == nil {
		err = s.Overrides.applyTo(&e)
	}
	// Public clouds' profiles have one Keystone for each region.
	e.Auth.AuthURL = text(strings.ReplaceAll(string(e.Auth.AuthURL), "{region_name}", string(e.RegionName)))
	return e, err
}

func (l Layer) applyTo(e *entry) error {
	if l.node == nil {
		return nil
	}
	return malformed(l.node.Decode(e))
}
