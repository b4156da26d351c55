package rollout

import (
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
)

const (
	// keptPrefix starts the name of an entry or a target that is only held in place.
	keptPrefix  = "old_."
	addedPrefix = "new_."
)

// addedName is the name of a tier's new target while an old one lingers. A hash keeps long names apart.
func addedName(tier string) string {
	name := addedPrefix + tier
	if len(name) <= neutron.MaxNameLength {
		return name
	}
	suffix := fmt.Sprintf(".%08x", crc32.ChecksumIEEE([]byte(tier)))
	return name[:neutron.MaxNameLength-len(suffix)] + suffix
}

func isKept(name string) bool { return strings.HasPrefix(name, keptPrefix) }

// keptName returns a name that no wanted entry or target can have, and takes it. One that
// is kept already keeps its name, so that waiting causes no write.
func keptName(name string, taken sets.Set[string]) string {
	base := keptPrefix + plain(name)
	for n, suffix := 2, ""; ; n, suffix = n+1, "."+strconv.Itoa(n) {
		if name = base[:min(len(base), neutron.MaxNameLength-len(suffix))] + suffix; !taken.Has(name) {
			taken.Insert(name)
			return name
		}
	}
}

func plain(name string) string {
	return strings.TrimPrefix(strings.TrimPrefix(name, keptPrefix), addedPrefix)
}

// TierOf returns the tier of an attachment's target.
func TierOf(target string) string {
	tier, _, _ := strings.Cut(plain(target), ".")
	return tier
}
