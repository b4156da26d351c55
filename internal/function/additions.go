package function

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/provider-neutron/provider-neutron/internal/plan"
)

// crossplaneManager starts the name of the field manager that applies composed resources.
const crossplaneManager = "apiextensions.crossplane.io/composed"

// describeAdditions tells of what someone else has put into a child's spec, such as a rule.
// Server-side apply undoes a change, but leaves an addition, so waiting would not help.
func (c composer) describeAdditions(ch child) string {
	got := c.observed[ch.slot]
	if got == nil || got.GetDeletionTimestamp() != nil || same(ch.kind.owned(ch.want), ch.kind.owned(got)) {
		return ""
	}
	metadata := c.stored[ch.key()].GetResource().GetFields()["metadata"]
	for _, entry := range member(metadata, "managedFields").GetListValue().GetValues() {
		manager, theirs := member(entry, "manager").GetStringValue(), member(member(entry, "fieldsV1"), "f:spec")
		if theirs == nil || strings.HasPrefix(manager, crossplaneManager) {
			continue
		}
		has, err := ch.manifest(got)
		if err != nil {
			return "" // It was decoded from JSON.
		}
		if paths := additions("spec", theirs, has.GetFields()["spec"], ch.desired.GetFields()["spec"]); len(paths) > 0 {
			return fmt.Sprintf("%s %s has %s, added by %q, which the policy cannot remove: remove it there, and edit the policy instead",
				ch.kind.name, got.GetName(), plan.Summarize(paths), manager)
		}
	}
	return ""
}

// additions returns the paths in a manager's set of fields that an object has, and should not.
func additions(path string, set, has, wants *structpb.Value) []string {
	var paths []string
	for _, key := range slices.Sorted(maps.Keys(set.GetStructValue().GetFields())) {
		step, found := follow(has, key)
		_, wanted := follow(wants, key)
		switch {
		case found == nil:
		// A list with keys is gone into, since other items may be the policy's own, on their way out.
		case wanted == nil && (found.GetListValue() == nil || len(member(set, key).GetStructValue().GetFields()) == 0):
			paths = append(paths, path+step)
		default:
			paths = append(paths, additions(path+step, member(set, key), found, wanted)...)
		}
	}
	return paths
}

// follow returns a key of managedFields as a step of a path, and what it selects: a field
// for f:NAME, an item for k:{"name":NAME}, and a member of a set for v:VALUE.
func follow(in *structpb.Value, key string) (string, *structpb.Value) {
	form, name, _ := strings.Cut(key, ":")
	if form == "f" {
		return "." + name, member(in, name)
	}
	var item struct {
		Name string `json:"name"`
	}
	if json.Unmarshal([]byte(name), &item) != nil && json.Unmarshal([]byte(name), &item.Name) != nil {
		return "", nil
	}
	for _, v := range in.GetListValue().GetValues() {
		if v.GetStringValue()+member(v, "name").GetStringValue() == item.Name {
			return fmt.Sprintf("[%q]", item.Name), v
		}
	}
	return "", nil
}

func member(v *structpb.Value, name string) *structpb.Value {
	return v.GetStructValue().GetFields()[name]
}
