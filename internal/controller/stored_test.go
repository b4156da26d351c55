package controller_test

import (
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// These tests open what earlier releases stored. See docs/reference/compatibility.md.

const (
	storedRoot = "../../apis/compat/stored"
	// storedFormat is the folder of the settled objects that the provider would write the same today.
	storedFormat = "v1"
)

// What is stored means the same on any cloud.
func init() {
	cloudBlind = append(cloudBlind, TestStoredObjectsAreAdoptedWithNoWrite, TestStoredStateIsUnderstood, TestStoredStateWouldBeMissed)
}

// A storedProbe shows that a stored text is understood: the outcome differs without it.
type storedProbe struct {
	// Reads is the text, and Of the KIND/NAME or the Neutron resource that has it.
	Reads, Of string
	// Edits are made while no provider runs, so that it cannot learn the text anew.
	Edits []struct {
		Object string
		Patch  map[string]any
		Delete bool
	}
	Understood, Ignored []string
}

func forEachStored(t *testing.T, pattern string, test func(t *testing.T, dir string)) {
	t.Helper()
	t.Parallel()
	dirs, err := filepath.Glob(filepath.Join(storedRoot, "*", "provider", pattern))
	if err != nil || len(dirs) == 0 {
		t.Fatalf("found no fixture: %v", err)
	}
	for _, dir := range dirs {
		t.Run(strings.TrimPrefix(dir, storedRoot+"/"), func(t *testing.T) { test(t, dir) })
	}
}

func TestStoredObjectsAreAdoptedWithNoWrite(t *testing.T) {
	forEachStored(t, "settled", func(t *testing.T, dir string) {
		t.Helper()
		w := restoreStored(t, dir, nil)
		before := w.annotations()
		if got := w.outcome(); len(got) > 0 {
			t.Errorf("want all in place, got %q", got)
		}
		w.NoWrites()
		// Objects that were stored without it get it at their first reconcile.
		addsSelection := cmpopts.IgnoreMapEntries(func(key, _ string) bool { return key == portplan.SelectionAnnotation })
		if diff := cmp.Diff(before, w.annotations(), addsSelection); diff != "" && strings.Contains(dir, "/"+storedFormat+"/") {
			t.Errorf("the stored format has changed, and needs a new folder of fixtures (-stored +written):\n%s", diff)
		}
	})
}

func TestStoredStateIsUnderstood(t *testing.T) {
	forEachStored(t, "*", func(t *testing.T, dir string) { t.Helper(); runStoredProbes(t, dir, false) })
}

// Without this, a probe could pass whether or not its text is read.
func TestStoredStateWouldBeMissed(t *testing.T) {
	forEachStored(t, "*", func(t *testing.T, dir string) { t.Helper(); runStoredProbes(t, dir, true) })
}

func runStoredProbes(t *testing.T, dir string, garble bool) {
	t.Helper()
	probes := decodeStored[[]storedProbe](t, readStored(t, dir, "probes.yaml"))
	var want []string
	malformed := map[string]string{}
	for _, p := range probes {
		if slices.Equal(p.Understood, p.Ignored) {
			t.Fatalf("the probe of %s has only one outcome", p.Reads)
		}
		if garble {
			want, malformed[p.Of] = append(want, p.Ignored...), p.Reads
		} else {
			want = append(want, p.Understood...)
		}
	}
	w := restoreStored(t, dir, malformed)
	for _, p := range probes {
		for _, edit := range p.Edits {
			if edit.Patch != nil {
				w.handle(edit.Object).Patch(w.localize(encodeStored(t, edit.Patch)))
			}
			if edit.Delete {
				w.handle(edit.Object).Delete()
				w.deleted = append(w.deleted, edit.Object)
			}
		}
	}
	if diff := cmp.Diff(want, w.outcome(), cmpopts.SortSlices(strings.Compare)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestStoredFieldsEachHaveAProbe(t *testing.T) {
	// The first two only hold other fields, and the loss of the last costs only a request.
	probes, objects := `'"creates"' '"ports"' '"searched"'`, ""
	dirs, _ := filepath.Glob(filepath.Join(storedRoot, "*", "provider", "*"))
	for _, dir := range dirs {
		probes, objects = probes+readStored(t, dir, "probes.yaml"), objects+readStored(t, dir, "objects.yaml")
	}
	var fields []string
	for _, typ := range []reflect.Type{reflect.TypeFor[state.State](), reflect.TypeFor[state.InFlight]()} {
		for _, f := range reflect.VisibleFields(typ) {
			if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); !f.Anonymous {
				fields = append(fields, name)
			}
		}
	}
	// The keys under refs are names, those under config are Crossplane's, and those under carved are Neutron's.
	objects = regexp.MustCompile(`("refs"|"config"|"carved"):\[?\{[^}]*\}`).ReplaceAllString(objects, `$1:`)
	for _, key := range regexp.MustCompile(`"(\w+)":`).FindAllStringSubmatch(objects, -1) {
		fields = append(fields, key[1])
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(fields))) {
		if !strings.Contains(probes, `'"`+name+`"'`) {
			t.Errorf("no probe reads the field %q", name)
		}
	}
}

// The rig's namespaces are too short to be cut.
func TestStoredMarkerOfALongNamespace(t *testing.T) {
	got := ruleplan.ObjectMarker("a-namespace-of-more-than-twenty-characters", "and-a-name-of-more-than-twenty-nine-characters")
	if want := ruleplan.Marker("a-namespace-of-more-/and-a-name-of-more-than-twent~d2bb432b9d01"); got != want {
		t.Errorf("want %s, got %s", want, got)
	}
}

// The installation differs for each rig, so no fixture can hold these.
func TestStoredOwnerTags(t *testing.T) {
	tags := []string{"xp:installation=i", "xp:policy=shop/CloudNetworkPolicy/store", "xp:tier=web", "xp:imported"}
	want := secgroup.Owner{Installation: "i", Namespace: "shop", Policy: "CloudNetworkPolicy/store", Tier: "web", Imported: true}
	if got := secgroup.OwnerOf(append(tags, "mine")); got != want || !slices.Equal(want.Tags(), tags) {
		t.Errorf("want %+v and %q, got %+v and %q", want, tags, got, want.Tags())
	}
}

// A guest needs a second namespace, which no fixture has.
func TestStoredRecordOfAGuest(t *testing.T) {
	const text = `{"uid":"u","ports":[{"ids":"held","added":"web"},{"ids":"visited","added":"web","guest":true}]}`
	record := portplan.ParseRecord(text)
	if ports := record.PortRecords; ports["held"].Guest || !ports["visited"].Guest || record.String() != text {
		t.Errorf("want a guest on the second port only, and the same text again, got %+v and %s", ports, record)
	}
}
