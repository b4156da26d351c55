package diagram

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func everyKind(t *testing.T) *v1alpha1.PolicySpec {
	t.Helper()
	var spec v1alpha1.PolicySpec
	must(0, yaml.UnmarshalStrict([]byte(`
tiers: [{name: a, egress: Open}, {name: b, stateful: false}, {name: c}]
flows:
  - {name: one, from: [a, anywhere], to: [b, 10.0.0.2], services: [" TCP/22"]}
  - {name: two, from: [a], to: [b], services: [https]}
  - {name: half, from: [b], to: [c], services: [ssh], sides: Egress}
  - {name: stop, from: [a], to: [c], services: [any], action: Deny, priority: 5}
  - {name: idle, from: [c], to: [a, c], services: [dns], disabled: true}
`), &spec))(t)
	return &spec
}

func TestArrows(t *testing.T) {
	cases := map[string]struct{ focus, want []string }{
		"Whole": {nil, []string{
			"a 10.0.0.2 allowed [tcp/22]", "a b allowed [https, tcp/22]", "a c denied [DENY any priority 5]",
			"anywhere b allowed [tcp/22]", "b c rule on one side only [ssh egress only]", "c a disabled [dns disabled]",
		}},
		"Focus": {[]string{"b"}, []string{"a b allowed [https, tcp/22]", "anywhere b allowed [tcp/22]", "b c rule on one side only [ssh egress only]"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			d := must(New("p", everyKind(t), tc.focus))(t)
			var got []string
			for _, a := range d.arrows {
				got = append(got, fmt.Sprintf("%s %s %s %v", d.boxes[a.from].name, d.boxes[a.to].name, pens[a.kind].legend, a.label()))
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestOrderDoesNotMatter(t *testing.T) {
	spec := everyKind(t)
	want := must(must(New("p", spec, nil))(t).SVG())(t)
	slices.Reverse(spec.Tiers)
	slices.Reverse(spec.Flows)
	if diff := cmp.Diff(want, must(must(New("p", spec, nil))(t).SVG())(t)); diff != "" {
		t.Error(diff)
	}
}

func TestTextStaysText(t *testing.T) {
	spec := everyKind(t)
	spec.Tiers[0].Description = "<b>\"&lt;\\N\x1b\u202e`*%%"
	d := must(New("</title>\x00", spec, nil))(t)

	var texts []string
	for decoder := xml.NewDecoder(strings.NewReader(must(d.SVG())(t))); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		if text, ok := must(token, err)(t).(xml.CharData); ok {
			texts = append(texts, string(text))
		}
	}
	for _, want := range []string{`</title>\x00`, `<b>"&lt;\N\x1b\u202e` + "`*%%"} {
		if !slices.Contains(texts, want) {
			t.Errorf("the SVG lacks the text %s: %q", want, texts)
		}
	}
	for got, want := range map[string]string{
		d.DOT():     `"a\n<b>\"&amp;lt;\\N\\x1b\\u202e` + "`*%%" + `\nopen egress"`,
		d.Mermaid(): `["a<br>#60;b#62;#34;#38;lt#59;#92;N#92;x1b#92;u202e#96;#42;#37;#37;<br>open egress"]`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("want %s in:\n%s", want, got)
		}
	}
}

func randomSpec(seed uint64, tiers, flows int) *v1alpha1.PolicySpec {
	r, spec := rand.New(rand.NewPCG(seed, 0)), &v1alpha1.PolicySpec{}
	for i := range tiers {
		spec.Tiers = append(spec.Tiers, v1alpha1.Tier{Name: v1alpha1.Name(fmt.Sprint("t", i)), Description: strings.Repeat("word ", r.IntN(12))})
	}
	end := func() []v1alpha1.Endpoint {
		return []v1alpha1.Endpoint{v1alpha1.Endpoint(spec.Tiers[r.IntN(tiers)].Name)}
	}
	for i := range flows {
		service := v1alpha1.ServiceReference(fmt.Sprint("tcp/", i+1))
		spec.Flows = append(spec.Flows, v1alpha1.Flow{From: end(), To: end(), Services: []v1alpha1.ServiceReference{service}, Disabled: r.IntN(3) == 0})
	}
	return spec
}

func TestNothingOverlapsOrIsClipped(t *testing.T) {
	for seed := range uint64(15) {
		l := must(must(New("p", randomSpec(seed, 5, 12), nil))(t).layOut())(t)
		frames := slices.Concat(l.boxes, l.labels)
		for i, a := range frames {
			if a.w == 0 || a.h == 0 || a.x-a.w/2 < -margin || a.x+a.w/2 > l.w+margin || a.y-a.h/2 < -1 || a.y+a.h/2 > l.h+1 {
				t.Errorf("seed %d: %v is empty, or outside %g by %g", seed, a, l.w, l.h)
			}
			for _, b := range frames[:i] {
				if math.Abs(a.x-b.x) < (a.w+b.w)/2 && math.Abs(a.y-b.y) < (a.h+b.h)/2 {
					t.Errorf("seed %d: %v overlaps %v", seed, a, b)
				}
			}
		}
	}
}

func BenchmarkLargestSVG(b *testing.B) {
	d, err := New("p", randomSpec(1, maxLaidBoxes, maxLaidArrows), nil)
	for err == nil && b.Loop() {
		_, err = d.SVG()
	}
	if err != nil {
		b.Fatal(err)
	}
}
