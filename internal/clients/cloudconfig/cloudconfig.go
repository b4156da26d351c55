// Package cloudconfig finds a user's OpenStack credentials where the openstack
// client does: in clouds.yaml and its companions, and in OS_* variables. The
// provider must not import it, since its credentials come from tenants.
package cloudconfig

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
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

// fileOnly are the settings that no variable gives a named cloud, as the openstack client has no option for them.
var fileOnly = regexp.MustCompile(`^(network_.*|verify|insecure|auth_plugin|endpoint_type)$`)

// Find returns the credentials of the chosen cloud, or else those in the environment.
func Find(choice Choice, getenv func(string) string) (credentials.Credentials, error) {
	name, source := cmp.Or(choice.Cloud, getenv("OS_CLOUD")), "the OS_* variables"
	var stack credentials.Stack
	var err error
	if name != "" {
		stack, source, err = stackOf(name, getenv)
	} else if getenv("OS_AUTH_URL") == "" {
		err = ErrNoCloud
	}
	if err != nil {
		return credentials.Credentials{}, err
	}
	flags := map[string]string{"region_name": choice.Region, "network_region_name": choice.Region, "network_endpoint_type": choice.Interface}
	stack.Override = func(key string) string {
		if flags[key] != "" || name != "" && fileOnly.MatchString(key) {
			return flags[key]
		}
		return getenv("OS_" + strings.ToUpper(key))
	}
	stack.Load = func(key, path string) ([]byte, error) {
		file, err := readPEM(path, getenv)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		return file, nil
	}
	c, err := stack.Credentials()
	if err != nil {
		return c, fmt.Errorf("%s: %w", source, err)
	}
	return c, nil
}

// stackOf returns what the files say of a cloud, and names its source for messages.
func stackOf(name string, getenv func(string) string) (s credentials.Stack, source string, _ error) {
	dirs := searchPath(getenv)
	clouds, err := first(getenv("OS_CLIENT_CONFIG_FILE"), dirs, "clouds", "clouds")
	if err != nil {
		return s, "", err
	}
	secure, err := first(getenv("OS_CLIENT_SECURE_FILE"), dirs, "secure", "clouds")
	if err != nil {
		return s, "", err
	}
	open, listed := clouds.layers[name]
	secret, hidden := secure.layers[name]
	switch {
	case listed || hidden:
	case clouds.path == "":
		return s, "", fmt.Errorf("cannot find cloud %q: there is no clouds.yaml in %s: put one there, or set OS_CLIENT_CONFIG_FILE to one that exists",
			name, strings.Join(dirs, ", "))
	default:
		return s, "", fmt.Errorf("%s has no cloud %q: choose one of %.64q", clouds.path, name, slices.Sorted(maps.Keys(clouds.layers)))
	}

	s.Cloud, source = secret.Over(open), fmt.Sprintf("cloud %q of %s", name, cmp.Or(clouds.path, secure.path))
	profile := s.Cloud.Profile()
	if profile == "" {
		return s, source, nil
	}
	public, err := first("", dirs, "clouds-public", "public-clouds")
	if s.Profile = public.layers[profile]; s.Profile == nil {
		// The entry may be whole without it.
		source += fmt.Sprintf(", whose profile %.64q is in no clouds-public.yaml", profile)
	}
	return s, source, err
}
