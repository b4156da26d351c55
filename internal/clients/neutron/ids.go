package neutron

import (
	"regexp"
	"strings"
)

var uuid = regexp.MustCompile(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// IsID reports whether s is a UUID as Neutron writes them.
func IsID(s string) bool { return s != "" && uuid.FindString(s) == s }

// route is a path below the endpoint, and the same with its ids left out.
type route struct {
	path, pattern string
	service       service
}

// at fills in a pattern's {id}. Anything but an id could name another URL, and
// an empty one would name the whole collection.
func at(pattern, id string) (route, error) {
	if !IsID(id) {
		return route{}, failure(ErrRefused, "%.64q is not a Neutron id", id)
	}
	return route{path: strings.Replace(pattern, "{id}", id, 1), pattern: pattern, service: network}, nil
}

func collection(name string) route { return route{path: name, pattern: name, service: network} }
