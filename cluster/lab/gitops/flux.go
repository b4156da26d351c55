package gitops

import (
	"fmt"

	"github.com/google/cel-go/cel"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Flux holds the health checks of a Kustomization, each kind's in the order of evaluation.
type Flux map[schema.GroupVersionKind][]check

type check struct {
	verdict string
	program cel.Program
}

// ReadFlux reads a Kustomization, and compiles its healthCheckExprs.
func ReadFlux(path string) (Flux, error) {
	var k struct {
		Spec struct {
			HealthCheckExprs []struct{ APIVersion, Kind, InProgress, Failed, Current string }
		}
	}
	if err := read(path, &k); err != nil {
		return nil, err
	}
	env, err := cel.NewEnv(cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.HomogeneousAggregateLiterals())
	if err != nil {
		return nil, err
	}
	f := Flux{}
	for _, e := range k.Spec.HealthCheckExprs {
		kind := schema.FromAPIVersionAndKind(e.APIVersion, e.Kind)
		for _, c := range []struct{ verdict, text string }{{"InProgress", e.InProgress}, {"Failed", e.Failed}, {"Current", e.Current}} {
			if c.text == "" {
				continue
			}
			ast, issues := env.Parse(c.text)
			if err := issues.Err(); err != nil {
				return nil, fmt.Errorf("%s: %w", e.Kind, err)
			}
			program, err := env.Program(ast, cel.EvalOptions(cel.OptOptimize))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", e.Kind, err)
			}
			f[kind] = append(f[kind], check{c.verdict, program})
		}
	}
	return f, nil
}

// Health returns Current, InProgress or Failed.
func (f Flux) Health(o *unstructured.Unstructured) (string, error) {
	checks := f[o.GroupVersionKind()]
	if checks == nil {
		return "", fmt.Errorf("there is no check for %s", o.GroupVersionKind())
	}
	if seen, ok, _ := unstructured.NestedInt64(o.Object, "status", "observedGeneration"); ok && seen != o.GetGeneration() {
		return "InProgress", nil
	}
	for _, c := range checks {
		result, _, err := c.program.Eval(o.Object)
		switch {
		// No expression can ask whether there is a status. Flux keeps waiting after an error.
		case err != nil && o.Object["status"] == nil:
			return "InProgress", nil
		case err != nil:
			return "", err
		}
		holds, ok := result.Value().(bool)
		if !ok {
			return "", fmt.Errorf("the expression for %s gives %v, and no truth value", c.verdict, result)
		}
		if holds {
			return c.verdict, nil
		}
	}
	return "InProgress", nil
}
