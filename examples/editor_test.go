package examples

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/provider-neutron/provider-neutron/internal/netpol/manifest"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// An editor has the JSON Schemas, by kind in lower case.
type editor map[string]*jsonschema.Schema

func newEditor(t *testing.T) editor {
	t.Helper()
	e := editor{}
	for _, file := range glob(t, "schemas/*.json") {
		s, err := jsonschema.NewCompiler().Compile(filepath.Join("..", file))
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(read(t, file), "(?i") {
			t.Errorf("%s has a pattern that JavaScript cannot read", file)
		}
		e[strings.TrimSuffix(filepath.Base(file), ".json")] = s
	}
	return e
}

func (e editor) check(d manifest.Document) error {
	s, ok := e[strings.ToLower(d.Kind)]
	if !ok {
		return fmt.Errorf("%s has no schema", d.Kind)
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(d.JSON))
	if err != nil {
		return err
	}
	return s.Validate(value)
}

func documents(t *testing.T, file, text string) []manifest.Document {
	t.Helper()
	docs, err := manifest.Read(file, strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return docs
}

// The stored objects have every kind, and what a cluster adds.
func TestEditorsTakeGoodFiles(t *testing.T) {
	e := newEditor(t)
	for _, file := range append(exampleFiles(t), glob(t, "apis/compat/stored/*/*/*/objects.yaml")...) {
		for _, d := range documents(t, file, read(t, file)) {
			if err := e.check(d); err != nil && strings.Contains(d.APIVersion, "neutron") {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
}

func TestEditorsMarkEachFault(t *testing.T) {
	const bad = `
apiVersion: policy.neutron.m.crossplane.io/v1alpha1
kind: CloudNetworkPolicyClaim
metadata: {name: shop, label: {}}
spec:
  ipFamilies: [IPv4, IPv4]
  tiers: [{name: Web, egress: open, stateful: "no", atachTo: {}}]
  flows: [{name: f, from: [], to: [web], priority: -1}]
specs: {}
`
	err := newEditor(t).check(documents(t, "bad", bad)[0])
	for _, want := range []string{
		"/apiVersion", "'label'", "/spec/ipFamilies", "/tiers/0/name", "/tiers/0/egress", "/tiers/0/stateful", "'atachTo'",
		"/flows/0/from", "'services'", "/flows/0/priority", "'specs'",
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want a fault at %s, got %v", want, err)
		}
	}
}

func TestEditorsAgreeWithTheCRDsOnPortsAndProtocols(t *testing.T) {
	var cases []string
	for port := range strings.FieldsSeq(`0 1 65535 65536 -1 1.5 true "0" "22" "022" "65535" "65536" "0-65535" "0-80" "80-90" "80-090" "1-65536" "80-" "1-2-3" "80:90" ssh ""`) {
		cases = append(cases, "protocol: tcp, ports: ["+port+"]")
	}
	for protocol := range strings.FieldsSeq(`any ANY icmpV6 0 "0" ip hopopt 255 "255" 256 "256" "047" ssh all "" true`) {
		cases = append(cases, "protocol: "+protocol)
	}
	for n := 1; n <= 255; n++ {
		if p := rule.Protocol(n); p.String() != strconv.Itoa(n) {
			cases = append(cases, "protocol: "+strings.ToUpper(p.String())+map[bool]string{true: ", ports: [1]"}[p.HasPorts()])
		}
	}
	e := newEditor(t)
	for _, fields := range cases {
		d := documents(t, "rule", `{apiVersion: neutron.m.crossplane.io/v1alpha1, kind: SecurityGroupRule, metadata: {name: a},
 spec: {forProvider: {securityGroupRef: {name: a}, direction: ingress, remote: {cidrs: ["::/0"]}, `+fields+`}}}`)[0]
		_, problems := d.Validate()
		if err := e.check(d); (err == nil) != (len(problems) == 0) {
			t.Errorf("%s: the CRD says %v, and the editor %v", fields, problems, err)
		}
	}
}
