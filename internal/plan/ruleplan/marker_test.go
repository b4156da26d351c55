package ruleplan

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Markers and records are stored in Neutron and in annotations. A change to what
// these tests pin disowns every rule that an earlier release made.

func TestObjectMarker(t *testing.T) {
	n, a := func(i int) string { return strings.Repeat("n", i) }, func(i int) string { return strings.Repeat("a", i) }
	cases := map[string]struct{ namespace, name, want string }{
		"Short":        {"shop", "ssh", "shop/ssh"},
		"LongestWhole": {n(30), a(32), n(30) + "/" + a(32)},
		"Hashed":       {n(30), a(33), n(20) + "/" + a(29) + "~44ba6a329324"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := ObjectMarker(tc.namespace, tc.name); string(got) != tc.want || !got.OfObject() {
				t.Errorf("want %s, of an object, got %s", tc.want, got)
			}
		})
	}
	if x, y := ObjectMarker(n(63), a(252)+"x"), ObjectMarker(n(63), a(252)+"y"); x == y || len(x) > maxMarker {
		t.Errorf("want short markers that differ, got %s and %s", x, y)
	}
}

func TestDescribe(t *testing.T) {
	cases := map[string]struct{ text, kept string }{
		"Text":          {"Public HTTPS", "Public HTTPS"},
		"Lines":         {" a\nb ", " a\nb "},
		"ForgedMarker":  {"a [xp:shop/ssh]", "a [xp:shop/ssh]"},
		"FourByteRunes": {"€🔥", "€?"},
		"JustFits":      {strings.Repeat("€", 244), strings.Repeat("€", 244)},
		"OneOver":       {strings.Repeat("€", 245), strings.Repeat("€", 243) + "…"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			stored := Marker("https").Describe(tc.text)
			if want := tc.kept + " [xp:https]"; stored != want {
				t.Errorf("want %q, got %q", want, stored)
			}
			if text, m := SplitDescription(stored); text != tc.kept || m != "https" || m.OfObject() {
				t.Errorf("%q came back as %q and %q", stored, text, m)
			}
		})
	}
	stored := Marker("shop/ssh").Describe("")
	if text, m := SplitDescription(stored); stored != "[xp:shop/ssh]" || text != "" || m != "shop/ssh" {
		t.Errorf("no text was stored as %q, and came back as %q and %q", stored, text, m)
	}
}

func TestLookalikesAreNotMarkers(t *testing.T) {
	for _, stored := range []string{"", "text", "[xp:]", "[xp:a b]", "text[xp:a]", "[xp:a] text", "[xp:a]\n", "[XP:a]"} {
		if text, m := SplitDescription(stored); text != stored || m != "" {
			t.Errorf("%q was split into %q and %q", stored, text, m)
		}
	}
}

func TestRecordRoundTrip(t *testing.T) {
	const a, b = "6f1c0000-aaaa-4000-8000-000000000001", "6f1c0000-bbbb-4000-8000-000000000001"
	var r Record
	if r.Adopted.Has(a) {
		t.Error("the zero value has an id")
	}
	for _, id := range []string{b, a, b, "short"} {
		r.Adopted.Add(id)
	}
	r.Shared.Add(a)
	r.Defaults.Add(b)
	data, err := json.Marshal(r)
	if want := `{"adopted":"6f1c0000-aaaa 6f1c0000-bbbb short","lent":"6f1c0000-aaaa","defaults":"6f1c0000-bbbb"}`; err != nil || string(data) != want {
		t.Fatalf("want %s, got %s, %v", want, data, err)
	}
	var back Record
	if err := json.Unmarshal(data, &back); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(r, back); diff != "" || !back.Shared.Has(a) || back.Shared.Has(b) {
		t.Errorf("got %v: -want, +got:\n%s", back, diff)
	}
}
