package node

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// reference matches $(NAME), and the $$ that escapes one.
var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// variables are a container's environment.
type variables map[string]string

func environment(p *pod, fromImage []string) (variables, error) {
	c := p.template.Spec.Containers[0]
	if len(c.EnvFrom) > 0 {
		return nil, fmt.Errorf("container %s: the lab does not support envFrom", c.Name)
	}
	fields := map[string]string{"metadata.name": p.name, "metadata.namespace": p.namespace}
	for key, value := range p.template.Labels {
		fields["metadata.labels['"+key+"']"] = value
	}

	env := variables{}
	for _, e := range c.Env {
		if e.ValueFrom == nil {
			env[e.Name] = env.expand(e.Value)
			continue
		}
		if e.ValueFrom.FieldRef == nil {
			return nil, fmt.Errorf("variable %s: the lab supports only value and fieldRef", e.Name)
		}
		field := e.ValueFrom.FieldRef.FieldPath
		value, ok := fields[field]
		if !ok && !strings.HasPrefix(field, "metadata.labels[") { // An absent label is empty.
			return nil, fmt.Errorf("variable %s: the lab does not support the field %s", e.Name, field)
		}
		env[e.Name] = value
	}
	// The image's variables come last, since references cannot see them.
	for _, pair := range fromImage {
		name, value, _ := strings.Cut(pair, "=")
		if _, ok := env[name]; !ok {
			env[name] = value
		}
	}
	return env, nil
}

// expand replaces each $(NAME) as Kubernetes does: an unknown one stays as it is.
func (v variables) expand(s string) string {
	return reference.ReplaceAllStringFunc(s, func(ref string) string {
		if ref == "$$" {
			return "$"
		}
		if value, ok := v[ref[2:len(ref)-1]]; ok {
			return value
		}
		return ref
	})
}

func (v variables) expandAll(list []string) []string {
	expanded := make([]string, len(list))
	for i, s := range list {
		expanded[i] = v.expand(s)
	}
	return expanded
}

func (v variables) list() []string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(v)) {
		pairs = append(pairs, name+"="+v[name])
	}
	return pairs
}

// relocateEnv puts root before each value that is a path within a mount.
func relocateEnv(env []string, mounts []corev1.VolumeMount, root string) []string {
	moved := slices.Clone(env)
	for i, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		if slices.ContainsFunc(mounts, func(m corev1.VolumeMount) bool { return strings.HasPrefix(value+"/", path.Clean(m.MountPath)+"/") }) {
			moved[i] = name + "=" + filepath.Join(root, value)
		}
	}
	return moved
}
