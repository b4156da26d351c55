package rollout

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
)

// keptPrefix starts the name of an entry or a target that is only held in place.
const keptPrefix = "old_."

func isKept(name string) bool { return strings.HasPrefix(name, keptPrefix) }

// keptName returns a name that no wanted entry or target can have, and takes it. One that
// is kept already keeps its name, so that waiting causes no write.
func keptName(name string, taken sets.Set[string]) string {
	base := keptPrefix + strings.TrimPrefix(name, keptPrefix)
	for n, suffix := 2, ""; ; n, suffix = n+1, "."+strconv.Itoa(n) {
		if name = base[:min(len(base), neutron.MaxNameLength-len(suffix))] + suffix; !taken.Has(name) {
			taken.Insert(name)
			return name
		}
	}
}

// TierOf returns the tier of an attachment's target.
func TierOf(target string) string {
	tier, _, _ := strings.Cut(strings.TrimPrefix(target, keptPrefix), ".")
	return tier
}
