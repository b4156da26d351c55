package function

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/sets"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/seal"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// A handEdit is an observed object that differs from its seal.
type handEdit struct {
	seal.Report

	stored object
}

// unseal leaves in the observed objects only what this function wrote, so that no
// step copies the rest and vouches for it. It returns those that had more, or less.
func unseal(observed map[resourceKey]object) map[resourceKey]handEdit {
	edits := map[resourceKey]handEdit{}
	for s, stored := range observed {
		if opened, r := seal.Open(stored); !r.Intact() {
			observed[s], edits[s] = opened, handEdit{r, stored}
		}
	}
	return edits
}

// held returns the objects that an invalid policy keeps. What a change by hand has
// replaced is unknown, so such an object stays as it is, with its broken seal.
func held(observed map[resourceKey]object, edits map[resourceKey]handEdit) map[resourceKey]object {
	objects := maps.Clone(observed)
	for s, e := range edits {
		if e.Broken {
			objects[s] = e.stored
		}
	}
	return objects
}

// keepSeal gives a held object's manifest the seal that it has, if any.
func keepSeal(desired *structpb.Struct, o object) {
	if text, ok := o.GetAnnotations()[seal.Annotation]; ok {
		annotate(desired, seal.Annotation, text)
	}
}

// restored returns the observed objects for a step of an edit to start from, with changes by
// hand undone. Nothing can undo those of a removed tier, so no step keeps it.
func (c composer) restored(wanted []composedResource) map[resourceKey]object {
	objects := maps.Clone(c.observed)
	for s, e := range c.edits {
		if !e.Broken {
			continue
		}
		delete(objects, s)
		if i := slices.IndexFunc(wanted, func(each composedResource) bool { return each.resourceKey == s }); i >= 0 {
			objects[s] = seal.Mend(c.observed[s], wanted[i].want)
			// The provider has not read Neutron under this spec.
			objects[s].SetGeneration(e.stored.GetGeneration() + 1)
		}
	}
	return objects
}

// sealed returns a composed resource's manifest with its seal.
func (c composer) sealed(ch composedResource) (*structpb.Struct, error) {
	o, desired := ch.want, ch.desired
	if sg, ok := o.(*neutron.SecurityGroup); ok && len(c.edits[ch.resourceKey].Unsealed) > 0 {
		o = c.edits[ch.resourceKey].sidestep(sg)
		var err error
		if desired, err = ch.manifest(o); err != nil {
			return nil, err
		}
	}
	annotate(desired, seal.Annotation, seal.Of(ch.kind.owned(o)))
	return desired, nil
}

// sidestep renames each wanted entry that somebody has rewritten with other fields, such
// as cidrs for groupRef. Crossplane would merge the two into an entry that the API server
// refuses, and the group would take no more edits. Left out, the old name goes whole.
func (e handEdit) sidestep(want *neutron.SecurityGroup) *neutron.SecurityGroup {
	added := e.additions(want)
	want = want.DeepCopy()
	for i, r := range want.Spec.ForProvider.Rules {
		path := seal.RulePath(r.Name)
		if slices.Contains(e.Unsealed, path) && slices.ContainsFunc(added, func(a string) bool { return within(a, path) }) {
			sum := sha256.Sum256([]byte(r.Name))
			want.Spec.ForProvider.Rules[i].Name = fmt.Sprintf("restored_.%x", sum[:6])
		}
	}
	return want
}

// additions returns the paths of what was written by hand, and applying want would leave.
func (e handEdit) additions(want object) []string {
	if len(e.Unsealed) == 0 {
		return nil
	}
	var added []string
	for _, path := range sets.List(seal.Paths(e.stored).Difference(seal.Paths(want))) {
		holds := func(outer string) bool { return within(path, outer) }
		if slices.ContainsFunc(e.Unsealed, holds) && !slices.ContainsFunc(added, holds) {
			added = append(added, path)
		}
	}
	return added
}

func within(path, outer string) bool { return path == outer || strings.HasPrefix(path, outer+".") }

// describeAdditions tells of what someone else has put into a composed resource's spec, such as a rule.
func (c composer) describeAdditions(ch composedResource) string {
	e := c.edits[ch.resourceKey]
	added := e.additions(ch.want)
	if len(added) == 0 || e.stored.GetDeletionTimestamp() != nil {
		return ""
	}
	return fmt.Sprintf("%s %s has %s, added by hand and not applied: remove it there, and edit the policy instead",
		ch.kind.name, e.stored.GetName(), textfmt.Summarize(added))
}

func annotate(desired *structpb.Struct, key, value string) {
	metadata := desired.GetFields()["metadata"].GetStructValue().GetFields()
	if metadata["annotations"] == nil {
		metadata["annotations"] = structpb.NewStructValue(&structpb.Struct{Fields: map[string]*structpb.Value{}})
	}
	metadata["annotations"].GetStructValue().Fields[key] = structpb.NewStringValue(value)
}
