package manifest

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func texts(problems Problems) []string {
	var out []string
	for _, p := range problems.Sorted() {
		out = append(out, p.String())
	}
	return out
}

func TestReadGivesKubectlsValues(t *testing.T) {
	const clean, object = "kind: A\nspec:\n  text: café\n", `{"kind":"A","spec":{"text":"café"}}`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"Clean":          {clean, []string{object}},
		"CRLF":           {strings.ReplaceAll("---\n"+clean+"---\n"+clean, "\n", "\r\n"), []string{object, object}},
		"BOM":            {"\ufeff---\n" + clean, []string{object}},
		"UTF16":          {utf16, []string{object}},
		"EmptyDocuments": {"# a\n--- # b\n---\n" + clean + "...\n---\n", []string{object}},
		"List":           {"kind: List\nitems:\n- {kind: A, spec: {text: café}}\n- {kind: B}\n", []string{object, `{"kind":"B"}`}},
		"EmptyList":      {"kind: List\nitems: []\n", nil},
		"JSONValues":     {object + "\n{\n\t\"kind\": \"\\ud83d\\ude00\\/\"}", []string{object, "{\n\t\"kind\": \"\\ud83d\\ude00\\/\"}"}},
		"YAML11":         {"{a: no, b: on, c: 010, d: 1_000, e: '1', f: 2026-01-02}", []string{`{"a":false,"b":true,"c":8,"d":1000,"e":"1","f":"2026-01-02"}`}},
		"MergeKeys":      {"a: &a {k: 1, l: 1}\nb: {<<: *a, k: 2}\n", []string{`{"a":{"k":1,"l":1},"b":{"k":2,"l":1}}`}},
	} {
		t.Run(name, func(t *testing.T) {
			docs, err := Read("f", strings.NewReader(c.text))
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, d := range docs {
				got = append(got, string(d.JSON))
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("-want, +got:\n%s", diff)
			}
		})
	}
}

func TestReadRefuses(t *testing.T) {
	var bomb strings.Builder
	bomb.WriteString("a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n")
	for i := 1; i < 30; i++ {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	for name, c := range map[string]struct{ text, want string }{
		"RepeatedKey":     {"a: 1\n---\nb:\n  c: 1\n  c: 2\n", `f:5:3: key "c" is already set in line 4: remove one, or join the two`},
		"RepeatedJSONKey": {"{}\n{\"c\": 1,\n \"c\": 2}", `f:3:2: key "c" is already set in line 2: remove one, or join the two`},
		"LateMerge":       {"a: &a {k: 1}\nb:\n  k: 2\n  <<: *a\n", `f:3:3: kubectl would replace "k" with the value that << brings in: put << first`},
		"Tab":             {"a:\n\tb: 1\n", "f:2:1: YAML allows no tab here: indent with spaces"},
		"NoBreakSpace":    {"a:\u00a01\nb: 2\n", "f:1:3: YAML takes this no-break space for a letter: write a plain space"},
		"Fence":           {"```yaml\na: 1\n```\n", "f:1:1: this is a Markdown code fence: remove the line"},
		"Comment":         {"// a\n{\n\"b\": 1}", "f:1:1: neither JSON nor YAML has // comments: remove the line"},
		"Indent":          {"---\na:\n  b: 1\n c: 2\n", "f:4:2: this line does not fit the block that starts in line 2: check its indentation"},
		"ItemIndent":      {"a:\n  - {b: 1}\n    - {c: 2}\n", "f:3:5: this line does not fit the block that starts in line 2: check its indentation"},
		"StrayText":       {"a: 1\nb: [c] d\n", "f:2:8: this is not YAML: did not find expected key, while parsing a block mapping that starts in line 1"},
		"Latin1":          {"a: 1\nb: caf\xe9\n", "f:2:7: this is not UTF-8 text: save the file as UTF-8"},
		"NoObject":        {"- a\n", "f:1:1: this is not an object: start it with apiVersion and kind, and put --- between objects"},
		"HiddenDocument":  {"a: 1\n--- {b: 2}\n", "f:2:1: kubectl would not read this document: put --- on a line of its own before it, and end lines with LF or CRLF"},
		"AliasLoop":       {"a: &a [*a]\n", "f:1:8: alias *a is inside its own anchor: remove it"},
		"AliasBomb":       {bomb.String(), "f:6:38: the file's aliases stand for more than 8 MiB: use fewer"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Read("f", strings.NewReader(c.text))
			if diff := cmp.Diff([]string{c.want}, texts(AsProblems("f", err))); diff != "" {
				t.Errorf("-want, +got:\n%s", diff)
			}
		})
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("#", len(p))), nil }

func TestReadStopsAtItsLimit(t *testing.T) {
	_, err := Read("f", endless{})
	if diff := cmp.Diff([]string{"f: the file is larger than 16 MiB: split it"}, texts(AsProblems("f", err))); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestPosition(t *testing.T) {
	docs, err := Read("f", strings.NewReader(`kind: A
---
kind: List
items:
  - base: &base {to: [a, b]}
    labels: {a.b/c: x, a: z}
    flows:
      - <<: *base
        name: é
`))
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"": "f:5:5", "flows": "f:7:5", "flows[0].name": "f:9:15", "flows[0].to[1]": "f:5:26",
		"labels.a.b/c": "f:6:21", "flows[0].missing.field": "f:8:9", "flows[7]": "f:7:5",
	} {
		if got := docs[1].Position(path).String(); got != want {
			t.Errorf("%q is at %s, want %s", path, got, want)
		}
	}
}

// FuzzCheck wants every input to end in a verdict or in problems that have a place.
func FuzzCheck(f *testing.F) {
	for _, spec := range serverCases {
		f.Add(header + spec)
	}
	f.Add("kind: List\nitems: [&a {kind: Guardrails, apiVersion: policy.neutron.fn.crossplane.io/v1alpha1, maxRules: 1}, {<<: [*a]}]")
	f.Fuzz(func(t *testing.T, text string) {
		docs, err := Read("f", strings.NewReader(text))
		problems, ok := errors.AsType[Problems](err)
		if err != nil && !ok {
			t.Fatalf("an error has no place: %v", err)
		}
		for _, d := range docs {
			_, more := d.Validate()
			problems = append(problems, more...)
			for _, g := range d.Guardrails() {
				problems = append(problems, new(Guardrails).Add(g)...)
			}
			if !d.IsPolicy() {
				continue
			}
			v := d.Check(Guardrails{})
			if problems = append(problems, v.Problems...); len(v.Preview.Groups) == 0 && len(v.Problems) == 0 {
				t.Error("a policy has neither groups nor problems")
			}
		}
		for _, p := range problems {
			if p.File != "f" || p.Line < 1 || p.Column < 1 || p.Message == "" {
				t.Errorf("a problem is incomplete: %#v", p)
			}
		}
	})
}
