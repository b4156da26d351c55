package controlplane

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"text/template"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// chartRoles renders the roles and bindings among the templates of Crossplane's
// Helm chart, so that a missing permission fails in the lab as in a cluster.
func chartRoles(templates fs.FS) ([]client.Object, error) {
	// These templates use Helm's functions only for labels that nothing selects.
	t := template.New("chart").Funcs(template.FuncMap{
		"include": func(string, any) string { return "" },
		"indent":  func(int, string) string { return "" },
	})
	t = template.Must(t.Parse(`{{define "crossplane.name"}}` + coreAccount + `{{end}}`))
	values := map[string]any{
		"Release": map[string]string{"Namespace": Namespace},
		"Values": map[string]map[string]bool{
			"rbacManager":    {"deploy": true},
			"serviceAccount": {"create": true},
		},
	}

	var manifests bytes.Buffer
	for _, name := range []string{
		"clusterrole.yaml",
		"clusterrolebinding.yaml",
		"rbac-manager-allowed-provider-permissions.yaml",
		"rbac-manager-clusterrole.yaml",
		"rbac-manager-clusterrolebinding.yaml",
		"rbac-manager-managed-clusterroles.yaml",
	} {
		if _, err := t.ParseFS(templates, name); err != nil {
			return nil, err
		}
		manifests.WriteString("\n---\n")
		if err := t.ExecuteTemplate(&manifests, name, values); err != nil {
			return nil, err
		}
	}

	var objects []client.Object
	for decoder := yaml.NewYAMLToJSONDecoder(&manifests); ; {
		var object map[string]any
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return nil, fmt.Errorf("cannot parse the rendered chart: %w", err)
		}
		if len(object) > 0 {
			objects = append(objects, &unstructured.Unstructured{Object: object})
		}
	}
}
