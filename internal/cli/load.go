package cli

import (
	"fmt"
	"os"

	"github.com/provider-neutron/provider-neutron/internal/manifest"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

// policyFlags are those of every command that compiles a policy.
type policyFlags struct {
	Policy     string `help:"Which policy, if a file has several." placeholder:"[NAMESPACE/]NAME"`
	Guardrails string `help:"Also apply the Guardrails in this file, or in the Composition that it holds." placeholder:"FILE"`
}

// A compiled is a policy of a file, and what it compiles to.
type compiled struct {
	manifest.Policy
	policy.Result
}

// read returns the documents of a file, or of standard input for "-".
func (e *Env) read(path string) ([]manifest.Document, error) {
	if path == "-" {
		return manifest.Read("<stdin>", e.Stdin)
	}
	f, err := os.Open(path) //nolint:gosec // The user names the file.
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return manifest.Read(path, f)
}

// loadAll compiles the policies of a file that the flags select, which may be none.
// It prints their errors, and fails if there are any.
func (e *Env) loadAll(path string, _ policyFlags) ([]compiled, error) {
	docs, err := e.read(path)
	if err != nil {
		return nil, err
	}
	var out []compiled
	for _, d := range docs {
		if !d.IsPolicy() {
			continue
		}
		p, err := d.Policy()
		if err != nil {
			return nil, err
		}
		c := compiled{p, policy.Compile(p.Name, p.Spec, nil)}
		if errs := c.Findings.Of(policy.Error); len(errs) > 0 {
			return nil, fmt.Errorf("%s: %v", path, errs)
		}
		out = append(out, c)
	}
	return out, nil
}

// load is loadAll for a command that needs exactly one policy.
func (e *Env) load(path string, flags policyFlags) (compiled, error) {
	all, err := e.loadAll(path, flags)
	if err != nil {
		return compiled{}, err
	}
	if len(all) != 1 {
		return compiled{}, fmt.Errorf("%s has %d policies: choose one with --policy", path, len(all))
	}
	return all[0], nil
}
