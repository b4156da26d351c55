package credentials

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// A Source says which credentials of a Secret to use.
type Source struct {
	// Key holds clouds.yaml, or the JSON of crossplane-contrib/provider-openstack.
	Key         string
	Cloud       string
	Region      string
	CABundleKey string
}

// Parse reads credentials from a Secret's data. A file that the openstack client would
// read is the key of that file's name, as kubectl's --from-file makes it.
func Parse(data map[string][]byte, src Source) (Credentials, error) {
	doc, err := value(data, src.Key)
	if err != nil {
		return Credentials{}, err
	}
	if bundle, err := value(data, src.CABundleKey); src.CABundleKey != "" && len(bundle) == 0 {
		return Credentials{}, fmt.Errorf("spec.caBundleKey: %w", cmp.Or(err, fmt.Errorf("key %q is empty", src.CABundleKey)))
	}
	stack, err := stackOf(doc, src.Cloud, data)
	if err != nil {
		return Credentials{}, fmt.Errorf("key %q: %w", src.Key, err)
	}
	overrides := map[string]string{"region_name": src.Region, "network_region_name": src.Region, "cacert": src.CABundleKey}
	stack.Override = func(key string) string { return overrides[key] }
	stack.Load = func(key, name string) ([]byte, error) {
		if file := data[path.Base(strings.ReplaceAll(name, `\`, "/"))]; len(file) > 0 {
			return file, nil
		}
		return nil, fmt.Errorf("%s names a file, and the provider reads none: add the file to the Secret, with its file name as the key, or remove %[1]s", key)
	}
	c, err := stack.Credentials()
	switch profile := stack.Cloud.Profile(); {
	case err == nil:
		return c, nil
	case profile != "" && stack.Profile == nil:
		return c, fmt.Errorf("key %q, whose profile %.64q is in no key clouds-public.yaml: %w", src.Key, profile, err)
	}
	return c, fmt.Errorf("key %q: %w", src.Key, err)
}

func stackOf(doc []byte, name string, data map[string][]byte) (Stack, error) {
	clouds, err := Layers(doc, "clouds")
	names := slices.Sorted(maps.Keys(clouds))
	switch {
	case err != nil:
		return Stack{}, err
	case len(names) == 0:
		flat, err := flatLayer(doc)
		if flat == nil {
			err = cmp.Or(err, errors.New(`it lists no cloud: it must hold a clouds.yaml, which starts with "clouds:"`))
		}
		return Stack{Cloud: flat, flat: true}, err
	case name == "" && len(names) > 1:
		return Stack{}, fmt.Errorf("it lists the clouds %s: choose one with spec.cloud", some(names))
	case clouds[cmp.Or(name, names[0])] == nil:
		return Stack{}, fmt.Errorf("it has no cloud %q: set spec.cloud to one of %s", name, some(names))
	}
	name = cmp.Or(name, names[0])
	secure, err := Layers(data["secure.yaml"], "clouds")
	if err != nil {
		return Stack{}, fmt.Errorf("its secure.yaml: %w", err)
	}
	s := Stack{Cloud: secure[name].Over(clouds[name])}
	public, err := Layers(data["clouds-public.yaml"], "public-clouds")
	if err != nil {
		return Stack{}, fmt.Errorf("its clouds-public.yaml: %w", err)
	}
	s.Profile = public[s.Cloud.Profile()]
	return s, nil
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
