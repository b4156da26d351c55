package xpkg

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"
)

// rewriteConfiguration copies the configuration's source to dir, with its
// dependencies and function names made right for a Release.
func rewriteConfiguration(source fs.FS, dir string, r Release) error {
	return fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return os.MkdirAll(filepath.Join(dir, path), 0o755)
		}
		content, err := fs.ReadFile(source, path)
		if err != nil {
			return err
		}
		if ext := filepath.Ext(path); ext == ".yaml" || ext == ".yml" {
			if content, err = rewrite(content, r); err != nil {
				return fmt.Errorf("cannot rewrite %s: %w", path, err)
			}
		}
		return os.WriteFile(filepath.Join(dir, path), content, 0o644)
	})
}

// copyExamples copies the files that match a pattern to dir, made right for a Release.
func copyExamples(source fs.FS, pattern, dir string, r Release) error {
	files, err := fs.Glob(source, pattern)
	if err != nil || len(files) == 0 {
		return errors.Join(fmt.Errorf("no example matches %s", pattern), err)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, file := range files {
		content, err := fs.ReadFile(source, file)
		if err != nil {
			return err
		}
		if content, err = rewrite(content, r); err != nil {
			return fmt.Errorf("cannot rewrite %s: %w", file, err)
		}
		if err := os.WriteFile(filepath.Join(dir, filepath.Base(file)), content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// rewrite changes the Configurations and Compositions in a YAML stream.
func rewrite(manifests []byte, r Release) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	for decoder := yaml.NewDecoder(bytes.NewReader(manifests)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return out.Bytes(), nil
		}
		if err != nil {
			return nil, err
		}
		switch object := document.Content[0]; field(object, "kind").Value {
		case "Configuration":
			err = rewriteDependencies(field(object, "spec", "dependsOn").Content, r)
		case "Composition":
			err = rewritePipeline(field(object, "spec", "pipeline").Content, r)
		}
		if err != nil {
			return nil, err
		}
		if err := encoder.Encode(&document); err != nil {
			return nil, err
		}
	}
}

// Anything that the rewrite does not know is an error: left alone, it would
// install well and fail only when a policy is applied.

func rewriteDependencies(dependencies []*yaml.Node, r Release) error {
	source := Release{Registry: SourceRegistry}
	for _, d := range dependencies {
		repository, version := field(d, "package"), field(d, "version")
		i := slices.IndexFunc(WithRuntime, func(p Package) bool { return source.Repository(p) == repository.Value })
		if i < 0 || version.IsZero() {
			return fmt.Errorf("dependency %q must be %s or %s, with a version", repository.Value, source.Repository(Provider), source.Repository(Function))
		}
		// A lower bound lets a user upgrade the dependencies before the configuration.
		repository.Value, version.Value = r.Repository(WithRuntime[i]), ">="+r.Version
	}
	return nil
}

func rewritePipeline(steps []*yaml.Node, r Release) error {
	source := Release{Registry: SourceRegistry}.ObjectName(Function)
	for _, step := range steps {
		function := field(step, "functionRef", "name")
		if function.Value != source {
			return fmt.Errorf("functionRef.name %q must be %s", function.Value, source)
		}
		function.Value = r.ObjectName(Function)
	}
	return nil
}

// field follows keys through mappings. It returns a zero node for an absent one.
func field(n *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		value := &yaml.Node{}
		for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
			if n.Content[i].Value == key {
				value = n.Content[i+1]
			}
		}
		n = value
	}
	return n
}
