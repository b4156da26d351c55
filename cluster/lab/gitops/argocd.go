// Package gitops evaluates the health checks of examples/platform as Argo CD and
// Flux would, with the interpreters that they use, for tests.
package gitops

import (
	"errors"
	"fmt"
	"os"

	lua "github.com/yuin/gopher-lua"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// ArgoCD is the part of the ConfigMap argocd-cm that holds health checks.
type ArgoCD struct {
	Data map[string]string `json:"data"`
}

// ReadArgoCD reads a patch of argocd-cm.
func ReadArgoCD(path string) (ArgoCD, error) {
	var a ArgoCD
	err := read(path, &a)
	return a, err
}

func read(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return yaml.Unmarshal(text, into)
}

// Health returns Healthy, Progressing, Degraded or Suspended, and a message.
func (a ArgoCD) Health(o *unstructured.Unstructured) (health, message string, err error) {
	if o.GetDeletionTimestamp() != nil { // Argo CD asks no script.
		return "Progressing", "", nil
	}
	key := "resource.customizations.health." + o.GroupVersionKind().Group + "_" + o.GetKind()
	script, ok := a.Data[key]
	if !ok {
		return "", "", fmt.Errorf("there is no %s", key)
	}
	// Argo CD leaves out most libraries, string among them, unless it is told otherwise.
	l := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer l.Close()
	lua.OpenBase(l)
	l.SetTop(0)
	l.SetGlobal("obj", toLua(l, o.Object))
	if err := l.DoString(script); err != nil {
		return "", "", err
	}
	result, ok := l.Get(-1).(*lua.LTable)
	if !ok {
		return "", "", errors.New("the script returned no table")
	}
	return lua.LVAsString(result.RawGetString("status")), lua.LVAsString(result.RawGetString("message")), nil
}

func toLua(l *lua.LState, value any) lua.LValue {
	switch v := value.(type) {
	case string:
		return lua.LString(v)
	case bool:
		return lua.LBool(v)
	case int64:
		return lua.LNumber(v)
	case float64:
		return lua.LNumber(v)
	case []any:
		t := l.NewTable()
		for _, item := range v {
			t.Append(toLua(l, item))
		}
		return t
	case map[string]any:
		t := l.NewTable()
		for key, item := range v {
			t.RawSetString(key, toLua(l, item))
		}
		return t
	}
	return lua.LNil
}
