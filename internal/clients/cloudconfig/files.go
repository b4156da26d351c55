package cloudconfig

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/internal/clients/credentials"
)

// maxFile is ample for a bundle of every public root certificate.
const maxFile = 4 << 20

func home(getenv func(string) string) string {
	return cmp.Or(getenv("SNAP_REAL_HOME"), getenv("HOME"), getenv("USERPROFILE"))
}

// searchPath returns the directories that may hold the files, in openstacksdk's order.
func searchPath(getenv func(string) string) []string {
	dirs := []string{"."}
	add := func(base string, rest ...string) {
		if dir := filepath.Join(base, filepath.Join(rest...)); base != "" && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	switch runtime.GOOS {
	case "darwin":
		add(home(getenv), "Library", "Application Support", "openstack")
	case "windows":
		add(getenv("LOCALAPPDATA"), "OpenStack", "openstack")
	default:
		add(getenv("XDG_CONFIG_HOME"), "openstack")
	}
	add(home(getenv), ".config", "openstack")
	add(cmp.Or(getenv("XDG_CONFIG_DIRS"), "/etc/xdg"), "openstack")
	add("/etc", "openstack")
	return dirs
}

// A file is the zero value if none was found.
type file struct {
	path   string
	layers map[string]credentials.Layer
}

// first reads a section of the preferred file, or else of the first that has the
// given stem. Files of one stem are never merged.
func first(preferred string, dirs []string, stem, section string) (file, error) {
	var paths []string
	if preferred != "" {
		paths = append(paths, preferred)
	}
	for _, dir := range dirs {
		for _, ext := range []string{".yaml", ".yml", ".json"} {
			paths = append(paths, filepath.Join(dir, stem+ext))
		}
	}
	for _, path := range paths {
		data, err := read(path)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) && path != preferred {
			continue
		}
		f := file{path: path}
		if err == nil {
			f.layers, err = credentials.Layers(data, section)
		}
		if err != nil {
			return file{}, fmt.Errorf("%s: %w", path, err)
		}
		return f, nil
	}
	return file{}, nil
}

// read leaves the path out of its errors: a setting that is taken for one may be a key.
func read(path string) ([]byte, error) {
	var data []byte
	f, err := os.Open(path) //nolint:gosec // The user's own settings name the file.
	if err == nil {
		defer f.Close()
		data, err = io.ReadAll(io.LimitReader(f, maxFile+1))
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read the file: %w", failed.Err)
	}
	if len(data) > maxFile {
		return nil, fmt.Errorf("the file is larger than %d MiB", maxFile>>20)
	}
	return data, err
}

func readPEM(path string, getenv func(string) string) ([]byte, error) {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(home(getenv), rest)
	}
	return read(path)
}
