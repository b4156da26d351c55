// Command apigen finishes the provider's CRDs, and writes from all the kinds the
// API reference, the JSON Schemas for editors, and what repeats for each kind. It runs at the checkout's root.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/provider-neutron/provider-neutron/internal/gen/crds"
)

const (
	packageDir    = "package"
	schemaDir     = "schemas"
	referenceFile = "docs/reference/api.md"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "apigen:", err)
		os.Exit(1)
	}
}

func run() error {
	for _, files := range []string{crds.ProviderFiles, crds.InputFiles} {
		if err := rewordCRDs(filepath.Join(packageDir, files)); err != nil {
			return err
		}
	}
	kinds, err := crds.Load(os.DirFS(packageDir))
	if err != nil {
		return err
	}
	// No schema may outlive its kind.
	if err := os.RemoveAll(schemaDir); err != nil {
		return err
	}
	for _, k := range kinds {
		text, err := editorSchema(k)
		if err == nil {
			err = write(filepath.Join(schemaDir, strings.ToLower(k.Spec.Names.Kind)+".json"), text)
		}
		if err != nil {
			return fmt.Errorf("cannot write the schema of %s: %w", k.Name, err)
		}
	}
	if err := errors.Join(writeAccessors(), rewriteLists(kinds)); err != nil {
		return err
	}
	text, err := reference(kinds)
	if err != nil {
		return err
	}
	return write(referenceFile, text)
}

//nolint:gosec // These are source files, for all to read.
func write(file string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, text, 0o644)
}
