// Package cloudconfig finds a user's OpenStack credentials where the openstack
// client does: in clouds.yaml and its companions, and in OS_* variables. The
// provider must not import it, since its credentials come from tenants.
package cloudconfig

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/internal/clients/credentials"
)

// ErrNoCloud means that nothing says which cloud to use.
var ErrNoCloud = errors.New("no cloud is chosen: pass --cloud NAME, set OS_CLOUD, or source an openrc file")

// A Choice is what the command line says. Its fields outrank the environment.
type Choice struct {
	Cloud, Region, Interface string
}

// Find returns the credentials of the chosen cloud, or else those in the environment.
func Find(choice Choice, getenv func(string) string) (credentials.Credentials, error) {
	setting := func(key string) string { return getenv("OS_" + strings.ToUpper(key)) }
	name := cmp.Or(choice.Cloud, setting("cloud"))
	stack := credentials.Stack{
		// Variables fill the gaps in a named cloud's login.
		Layers: []credentials.Layer{credentials.NewLayer(func(key string, underAuth bool) string {
			if name != "" && !underAuth {
				return ""
			}
			return setting(key)
		})},
		Region: cmp.Or(choice.Region, setting("region_name")),
		// In the openstack client they also outrank it, but not for its project, domains or token.
		Overrides: credentials.NewLayer(func(key string, _ bool) string {
			switch key {
			case "interface":
				return cmp.Or(choice.Interface, setting(key))
			case "auth_type", "auth_url", "username", "user_id", "password", "trust_id", "cacert", "cert", "key",
				"application_credential_id", "application_credential_name", "application_credential_secret":
				return setting(key)
			}
			return ""
		}),
		Load: func(path string) ([]byte, error) { return readPEM(path, getenv) },
	}

	source := "the OS_* variables"
	if name == "" && setting("auth_url") == "" {
		return credentials.Credentials{}, ErrNoCloud
	}
	if name != "" {
		layers, from, err := layersOf(name, getenv)
		if err != nil {
			return credentials.Credentials{}, err
		}
		stack.Layers, source = append(stack.Layers, layers...), from
	}
	c, err := stack.Credentials()
	if err != nil {
		return credentials.Credentials{}, fmt.Errorf("%s: %w", source, err)
	}
	return c, nil
}

// layersOf returns what the files say of a cloud, and names its source for messages.
func layersOf(name string, getenv func(string) string) ([]credentials.Layer, string, error) {
	dirs := searchPath(getenv)
	clouds, err := first(getenv("OS_CLIENT_CONFIG_FILE"), dirs, "clouds", "clouds")
	if err != nil {
		return nil, "", err
	}
	secure, err := first(getenv("OS_CLIENT_SECURE_FILE"), dirs, "secure", "clouds")
	if err != nil {
		return nil, "", err
	}
	open, listed := clouds.layers[name]
	secret, hidden := secure.layers[name]
	switch {
	case listed || hidden:
	case clouds.path == "":
		return nil, "", fmt.Errorf("cannot find cloud %q: there is no clouds.yaml in %s: put one there, or set OS_CLIENT_CONFIG_FILE to one that exists",
			name, strings.Join(dirs, ", "))
	default:
		return nil, "", fmt.Errorf("%s has no cloud %q: choose one of %.64q", clouds.path, name, slices.Sorted(maps.Keys(clouds.layers)))
	}

	layers, source := []credentials.Layer{open, secret}, fmt.Sprintf("cloud %q of %s", name, cmp.Or(clouds.path, secure.path))
	profile := cmp.Or(secret.Profile, open.Profile)
	if profile == "" {
		return layers, source, nil
	}
	public, err := first("", dirs, "clouds-public", "public-clouds")
	base, known := public.layers[profile]
	if !known {
		// The entry may be whole without it.
		source += fmt.Sprintf(", whose profile %.64q is in no clouds-public.yaml", profile)
	}
	return slices.Insert(layers, 0, base), source, err
}
