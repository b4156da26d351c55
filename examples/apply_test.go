package examples

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/netpol/manifest"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

// platform has the examples that need a whole lab.
const platform = "examples/platform"

// exampleFiles returns every file under examples but for these tests.
func exampleFiles(t *testing.T) (files []string) {
	t.Helper()
	err := fs.WalkDir(checkout, "examples", func(file string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && !strings.HasSuffix(file, "_test.go") {
			files = append(files, file)
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found no example: %v", err)
	}
	return files
}

func glob(t *testing.T, patterns ...string) (files []string) {
	t.Helper()
	for _, pattern := range patterns {
		found, err := fs.Glob(checkout, pattern)
		if err != nil || len(found) == 0 {
			t.Fatalf("no file matches %s: %v", pattern, err)
		}
		files = append(files, found...)
	}
	return files
}

// check applies a stream's objects, and compiles its policies and guardrails.
func (c cluster) check(ctx context.Context, name, stream string) error {
	docs, err := manifest.Read(name, strings.NewReader(stream))
	if err == nil && len(docs) == 0 {
		err = errors.New("it has no object")
	}
	company, errCompany := companyGuardrails()
	err = errors.Join(err, errCompany)
	for _, d := range docs {
		// Guardrails are never created.
		if d.Kind != v1alpha1.GuardrailsKind || len(d.Guardrails()) == 0 {
			if refusal := c.apply(ctx, d.JSON); refusal != nil {
				err = errors.Join(err, fmt.Errorf("%s %s: %w", d.Kind, d.Name, refusal))
			}
		}
		err = errors.Join(err, compileDocument(d, company))
	}
	return err
}

// companyGuardrails bind only the namespaces of examples/teams.
func companyGuardrails() (g manifest.Guardrails, _ error) {
	const name = "examples/teams/guardrails.yaml"
	text, err := fs.ReadFile(checkout, name)
	docs, errRead := manifest.Read(name, bytes.NewReader(text))
	for _, d := range docs {
		_ = g.Add(d) // Its own check reports its problems.
	}
	return g, errors.Join(err, errRead)
}

func compileDocument(d manifest.Document, guardrails manifest.Guardrails) error {
	var problems manifest.Problems
	if d.IsPolicy() {
		problems = d.Check(guardrails).Problems.Of(policy.Error)
	}
	for _, input := range d.Guardrails() {
		problems = append(problems, new(manifest.Guardrails).Add(input)...)
	}
	if len(problems) > 0 {
		return problems
	}
	return nil
}

func TestEveryExampleIsApplied(t *testing.T) {
	c := theCluster(t)
	for _, file := range slices.DeleteFunc(exampleFiles(t), func(file string) bool { return path.Dir(file) == platform }) {
		if err := c.check(t.Context(), file, read(t, file)); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func TestEveryPlatformExampleHasATest(t *testing.T) {
	var tests strings.Builder
	for _, file := range glob(t, "cluster/test/e2e/platform*_test.go") {
		tests.WriteString(read(t, file))
	}
	for _, file := range glob(t, platform+"/*") {
		if !strings.Contains(tests.String(), path.Base(file)) {
			t.Errorf("no cluster/test/e2e/platform*_test.go names %s", file)
		}
	}
}
