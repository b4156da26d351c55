package v1alpha1_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
)

// servers has a client for each API server, by the name of its subtests.
var servers = map[string]client.Client{}

func TestMain(m *testing.M) {
	ctrl.SetLogger(logr.Discard())
	code, err := run(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func run(m *testing.M) (int, error) {
	for name, variable := range map[string]string{"Current": "KUBEBUILDER_ASSETS", "Oldest": "KUBEBUILDER_ASSETS_OLDEST"} {
		env, err := rig.StartAPIServer(variable)
		if err != nil {
			return 0, err
		}
		defer env.Stop() //nolint:errcheck // The tests are over.
		c, err := client.New(env.Config, client.Options{})
		if err != nil {
			return 0, err
		}
		servers[name] = client.WithFieldValidation(c, metav1.FieldValidationStrict)
	}
	return m.Run(), nil
}

func onEachServer(t *testing.T, test func(*testing.T, client.Client)) {
	t.Helper()
	for name, c := range servers {
		t.Run(name, func(t *testing.T) { test(t, c) })
	}
}

// A tree is a JSON object. Go's own types could not hold what users get wrong.
type tree = map[string]any

func parse(t *testing.T, text string) tree {
	t.Helper()
	var out tree
	if err := yaml.Unmarshal([]byte(text), &out); err != nil {
		t.Fatal(err)
	}
	return out
}

// changed returns base with the top-level fields of change. A null is sent as
// one, and the API server drops it.
func changed(t *testing.T, base, change string) tree {
	t.Helper()
	out := parse(t, base)
	maps.Copy(out, parse(t, "{"+change+"}"))
	return out
}

func object(kind string, spec tree) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: tree{
		"apiVersion": "neutron.m.crossplane.io/v1alpha1", "kind": kind,
		"metadata": tree{"name": "test", "namespace": "default"}, "spec": spec,
	}}
}

func group(forProvider tree) *unstructured.Unstructured {
	return object("SecurityGroup", tree{"forProvider": forProvider})
}

// groupOf returns a group with the rules, which it names.
func groupOf(rules ...tree) *unstructured.Unstructured {
	for i, r := range rules {
		r["name"] = fmt.Sprint("r", i)
	}
	return group(tree{"rules": rules})
}

func ruleObject(forProvider tree) *unstructured.Unstructured {
	return object("SecurityGroupRule", tree{"forProvider": forProvider})
}

// causes returns why the API server refused a request.
func causes(t *testing.T, err error) []metav1.StatusCause {
	t.Helper()
	if err == nil {
		return nil
	}
	var status *kerrors.StatusError
	if !kerrors.IsInvalid(err) || !errors.As(err, &status) {
		t.Fatalf("the request failed, and not as invalid: %v", err)
	}
	var out []metav1.StatusCause
	for _, c := range status.Status().Details.Causes {
		// The server adds this to every error of the schema's structure, and kubectl prints no cause twice.
		if !strings.Contains(c.Message, "some validation rules were not checked") && !slices.Contains(out, c) {
			out = append(out, c)
		}
	}
	// A pattern's error may stand beside a rule's that says the same in words.
	if len(out) == 2 && out[0].Field == out[1].Field && strings.Contains(out[0].Message, "should match") {
		return out[1:]
	}
	return out
}

func try(t *testing.T, c client.Client, o *unstructured.Unstructured) []metav1.StatusCause {
	t.Helper()
	return causes(t, c.Create(t.Context(), o, client.DryRunAll))
}

// A verdict is a change to a valid object, and the one error that it must cause.
// With no message, the change must be accepted.
type verdict struct{ change, field, message string }

func (v verdict) check(t *testing.T, under string, got []metav1.StatusCause) {
	t.Helper()
	field := strings.TrimSuffix(under+"."+v.field, ".")
	switch {
	case v.message == "" && len(got) > 0:
		t.Errorf("{%s} was refused: %+v", v.change, got)
	case v.message == "":
	case len(got) != 1 || got[0].Field != field || !strings.Contains(got[0].Message, v.message):
		t.Errorf("{%s}: want only %q at %s, got %+v", v.change, v.message, field, got)
	default:
		t.Logf("%s: %s", got[0].Field, got[0].Message)
	}
}
