// Package seal tells what a policy wrote into a composed object from what somebody
// else did. Server-side apply undoes a change, but leaves an addition, so the
// function lists what it wrote in an annotation, and the provider acts on nothing else.
//
// A seal has a digest for each rule, each target and each other field of forProvider.
// It is no signature: whoever may edit the object may also edit its seal.
package seal

import (
	"bytes"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	policy "github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// Annotation holds a composed object's seal.
const Annotation = policy.Group + "/seal"

// format starts a seal. The sorted digests follow, in base64.
const format = "1:"

// An Object is a Kubernetes object. Only the kinds that a policy composes have anything to seal.
type Object interface {
	metav1.Object
	runtime.Object
}

// Of returns the seal that vouches for all of an object's forProvider.
func Of(o Object) string {
	var digests [][]byte
	for _, p := range piecesOf(o) {
		d := p.digest()
		digests = append(digests, d[:])
	}
	slices.SortFunc(digests, bytes.Compare)
	return format + base64.RawStdEncoding.EncodeToString(slices.Concat(digests...))
}

// parse returns a seal's digests, and whether it could be read.
func parse(text string) (sets.Set[digest], bool) {
	text, known := strings.CutPrefix(text, format)
	raw, err := base64.RawStdEncoding.DecodeString(text)
	if !known || err != nil || len(raw)%digestBytes != 0 {
		return nil, false
	}
	digests := make(sets.Set[digest], len(raw)/digestBytes)
	for d := range slices.Chunk(raw, digestBytes) {
		digests.Insert(digest(d))
	}
	return digests, true
}

// A Report says how an object differs from its seal. The zero value means not at all.
type Report struct {
	// Unsealed are the paths of what the seal does not vouch for.
	Unsealed []string
	// Broken is set if something that was sealed has been changed or removed, or the
	// seal cannot be read. What is left is then less than the policy wants.
	Broken bool
}

// Intact reports whether the object is just as it was sealed.
func (r Report) Intact() bool { return !r.Broken && len(r.Unsealed) == 0 }

// Open returns an object with only what its seal vouches for. That is o itself if it is
// intact or has no seal, and otherwise a copy.
func Open[T Object](o T) (T, Report) {
	text, sealed := o.GetAnnotations()[Annotation]
	if !sealed || text == Of(o) {
		return o, Report{}
	}
	o = o.DeepCopyObject().(T)
	digests, readable := parse(text)
	missing := maps.Clone(digests)
	var r Report
	for _, p := range piecesOf(o) {
		removed, ok := p.reduce(digests)
		if ok {
			missing.Delete(p.digest())
		} else {
			removed = []string{p.path}
			p.value.SetZero()
		}
		r.Unsealed = append(r.Unsealed, removed...)
	}
	dropEmptyItems(o)
	r.Broken = !readable || len(missing) > 0
	return o, r
}

// Mend returns a copy of an opened object, with what it has lost taken from want. A rule or
// a target comes back only as it was sealed. Another field comes back in any case, since
// its absence would stand for a default that nobody chose.
func Mend[T Object](opened, want T) T {
	o := opened.DeepCopyObject().(T)
	digests, _ := parse(o.GetAnnotations()[Annotation])
	has := Paths(o)
	for _, p := range piecesOf(want) {
		if !has.Has(p.path) && (!p.item || digests.Has(p.digest())) {
			p.addTo(o)
		}
	}
	return o
}

// Paths returns the paths of an object's rules, targets and other fields of forProvider,
// and of the optional fields that are set within them.
func Paths(o Object) sets.Set[string] {
	paths := sets.New[string]()
	for _, p := range piecesOf(o) {
		paths.Insert(p.path)
		for _, f := range optional(p.path, p.value) {
			paths.Insert(f.path)
		}
	}
	return paths
}

// RulePath returns the path of the entry of a group's rules that has this name.
func RulePath(name string) string { return itemPath(root+".rules", name) }
