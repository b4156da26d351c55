package credentials

import (
	"cmp"
	"errors"
	"maps"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Layer is what one file says of one cloud. A key under auth is "auth.KEY".
type Layer map[string]yaml.Node

const underAuth = "auth."

// Layers returns, by name, the clouds in one section of a file, such as "clouds".
func Layers(data []byte, section string) (map[string]Layer, error) {
	var sections, clouds map[string]yaml.Node
	if err := unmarshal(data, &sections); err != nil {
		return nil, err
	}
	if err := new(sections[section]).Decode(&clouds); err != nil {
		return nil, malformed(err)
	}
	layers := map[string]Layer{}
	for name, n := range clouds {
		// A misplaced line is no cloud, and may be a password: it must not be listed.
		if cmp.Or(n.Alias, &n).Kind == yaml.MappingNode {
			layers[name] = Layer{}
			if err := layers[name].add("", n); err != nil {
				return nil, err
			}
		}
	}
	return layers, nil
}

// add takes a mapping's settings, in whose keys a hyphen stands for an underscore.
func (l Layer) add(prefix string, n yaml.Node) error {
	var settings map[string]yaml.Node
	if err := n.Decode(&settings); err != nil {
		return malformed(err)
	}
	for key, value := range settings {
		if l[prefix+key] = value; settings[strings.ReplaceAll(key, "-", "_")].Kind == 0 {
			l[prefix+strings.ReplaceAll(key, "-", "_")] = value
		}
	}
	if prefix == "" {
		return l.add(underAuth, settings["auth"])
	}
	return nil
}

// Over returns the settings of another layer, with this one's in their place.
func (l Layer) Over(base Layer) Layer {
	merged := Layer{}
	maps.Copy(merged, base)
	maps.Copy(merged, l)
	return merged
}

// Profile names the public cloud that the settings build on.
func (l Layer) Profile() string { return (&settings{Layer: l}).text("profile", "cloud") }

// flatLayer reads the JSON object of crossplane-contrib/provider-openstack. It is nil for any other document.
func flatLayer(data []byte) (Layer, error) {
	var doc yaml.Node
	l := Layer{}
	if err := cmp.Or(unmarshal(data, &doc), l.add(underAuth, doc)); err != nil || l[underAuth+"auth_url"].Value == "" {
		return nil, err
	}
	for ours, theirs := range map[string]string{
		"region_name": "region", "interface": "endpoint_type", "insecure": "insecure", "cacert": "cacert_file", "cert": "cert", "key": "key",
	} {
		l[ours] = l[underAuth+theirs]
	}
	// Every value of that format is a string, so this object may come as one.
	var overrides map[string]yaml.Node
	n := l[underAuth+"endpoint_overrides"]
	err := n.Decode(&overrides)
	if n.Kind == yaml.ScalarNode {
		err = unmarshal([]byte(n.Value), &overrides)
	}
	if err != nil {
		return nil, errors.New(`endpoint_overrides must be an object such as {"network": "https://neutron.example.org"}`)
	}
	l["network_endpoint_override"], l["compute_endpoint_override"] = overrides["network"], overrides["compute"]
	return l, nil
}
