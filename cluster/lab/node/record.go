package node

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const recordSuffix = ".json"

// Addresses maps the name of a container's port to the loopback address that
// stands for it. Pods share one network, so they cannot have the ports that they
// declare: a port "grpc" is passed to the process as GRPC_ADDRESS.
type Addresses map[string]string

// probe returns the address that accepts connections once the pod is ready.
func (a Addresses) probe() string {
	if grpc, ok := a["grpc"]; ok {
		return grpc
	}
	return a["health"]
}

// A Record describes a running pod to other processes.
type Record struct {
	Name string `json:"name"`
	// Role is "provider" or "function" for a package, else the Deployment's name.
	Role      string    `json:"role"`
	PID       int       `json:"pid"`
	Addresses Addresses `json:"addresses"`
}

// Records lists the running pods of the Node whose Options.Dir is dir.
func Records(dir string) ([]Record, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var records []Record
	for _, e := range entries {
		if e.IsDir() || !strings.HasSuffix(e.Name(), recordSuffix) {
			continue
		}
		content, err := os.ReadFile(filepath.Join(dir, e.Name()))
		if errors.Is(err, fs.ErrNotExist) {
			continue // It has just ended.
		}
		if err != nil {
			return nil, err
		}
		var r Record
		if err := json.Unmarshal(content, &r); err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", e.Name(), err)
		}
		records = append(records, r)
	}
	return records, nil
}

func writeRecord(path string, r Record) error {
	content, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", content, 0o644); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
