package cli

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/internal/netpol/manifest"
)

// stdinName is what messages call the file "-".
const stdinName = "<stdin>"

func fileName(path string) string {
	if path == "-" {
		return stdinName
	}
	return path
}

func fileNames(paths []string) string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = fileName(path)
	}
	return strings.Join(names, ", ")
}

// read returns the documents of a file, or of standard input for "-". After faults in
// the text it also returns the documents that it could read.
func (e *Env) read(path string) ([]manifest.Document, error) {
	in, err := e.open(path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	docs, err := manifest.Read(fileName(path), in)
	return docs, fileError(fileName(path), err)
}

func (e *Env) open(path string) (io.ReadCloser, error) {
	if path != "-" {
		f, err := os.Open(path) //nolint:gosec // The user names the file.
		return f, fileError(path, err)
	}
	if e.stdinRead {
		return nil, errors.New("standard input can be read only once: name a file in place of one -")
	}
	e.stdinRead = true
	return io.NopCloser(e.Stdin), nil
}

// fileError keeps a message from naming the file twice.
func fileError(name string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return manifest.AsProblems(name, cause.Err)
	}
	return err
}

// manifestFiles puts in the place of each directory the YAML and JSON files under it,
// less the hidden ones.
func manifestFiles(paths []string) (files []string, problems manifest.Problems) {
	seen := map[string]bool{}
	add := func(path string) {
		if !seen[filepath.Clean(path)] {
			seen[filepath.Clean(path)], files = true, append(files, path)
		}
	}
	for _, top := range paths {
		if info, err := os.Stat(top); top == "-" || err != nil || !info.IsDir() {
			add(top)
			continue
		}
		// The function reports each error, and returns none.
		_ = fs.WalkDir(os.DirFS(top), ".", func(name string, entry fs.DirEntry, err error) error {
			path := filepath.Join(top, name)
			switch {
			case err != nil:
				problems = append(problems, manifest.AsProblems(path, fileError(path, err))...)
			case name != "." && strings.HasPrefix(entry.Name(), "."):
				if entry.IsDir() {
					return fs.SkipDir
				}
			case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
				add(path)
			}
			return nil
		})
	}
	return files, problems
}
