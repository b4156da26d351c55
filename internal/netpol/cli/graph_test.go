package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestGraphInTheDocsIsCurrent(t *testing.T) {
	want, err := os.ReadFile("../../../docs/images/shop.svg")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(outcome{Stdout: string(want)}, shell{}.run(t, "graph", "../../../examples/shop/claim.yaml")); diff != "" {
		t.Errorf("run: go run ./cmd/netpol graph examples/shop/claim.yaml > docs/images/shop.svg\n%s", diff)
	}
}

func TestGraphOfALargePolicy(t *testing.T) {
	var tiers, flows strings.Builder
	for i := range 200 {
		fmt.Fprintf(&tiers, "    - {name: t%d}\n", i)
		fmt.Fprintf(&flows, "    - {name: f%d, from: [t%[1]d], to: [t%d], services: [https]}\n", i, (i+1)%200)
	}
	sh := shell{stdin: explainHeader + "  tiers:\n" + tiers.String() + "  flows:\n" + flows.String()}
	for args, want := range map[string]struct {
		code int
		says string
	}{
		"-o svg":               {2, "--tier NAME"},
		"--tier t7":            {0, ">t8</text>"},
		"--tier nope":          {2, `no tier "nope"`},
		"-o dot":               {0, `label="t199"`},
		"-o mermaid --tier t7": {0, `n0 -->|"https"| n1`},
	} {
		sh.run(t, strings.Fields("graph - "+args)...).wantSaid(t, want.code, want.says)
	}
}
