// Command xrdgen writes the XRDs of the namespaced policy and of the claim from
// one set of Go types, so that the two cannot differ.
//
//	xrdgen PACKAGE DIRECTORY
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "xrdgen:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 2 {
		return errors.New("usage: xrdgen PACKAGE DIRECTORY")
	}
	schema, err := loadSchema(args[0])
	if err != nil {
		return err
	}
	for file, d := range definitions(schema) {
		out, err := render(d)
		if err != nil {
			return fmt.Errorf("cannot render %s: %w", file, err)
		}
		if err := os.WriteFile(filepath.Join(args[1], file), out, 0o644); err != nil { //nolint:gosec // A source file, at the path that the developer gave.
			return fmt.Errorf("cannot write XRD: %w", err)
		}
	}
	return nil
}
