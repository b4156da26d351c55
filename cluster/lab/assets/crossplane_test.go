package assets

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestToolsModule(t *testing.T) {
	for _, module := range []string{coreModule, cliModule} {
		tool, err := readTool("../../../cluster/tools", module)
		if err != nil {
			t.Fatal(err)
		}
		build := tool.build("out")
		if !slices.Contains(build.Env, "GOTOOLCHAIN="+tool.toolchain) || !strings.HasPrefix(tool.toolchain, "go1.") {
			t.Errorf("%s is built with the environment %q, which must choose the toolchain", module, build.Env)
		}
		if !strings.Contains(strings.Join(build.Args, " "), versionFlag+"v2.") {
			t.Errorf("%s is built with %q, which must stamp its version", module, build.Args)
		}
	}
}

func TestToolIsRebuiltWhenAnyRequirementChanges(t *testing.T) {
	key := func(other string) string {
		dir := t.TempDir()
		content := "module tools\ngo 1.26.0\ntoolchain go1.27.3\nrequire " + coreModule + " v2.4.3\nrequire example.org/other " + other
		if err := os.WriteFile(filepath.Join(dir, "go.mod"), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		tool, err := readTool(dir, coreModule)
		if err != nil {
			t.Fatal(err)
		}
		return tool.key
	}
	if first, same, changed := key("v1.0.0"), key("v1.0.0"), key("v1.0.1"); first != same || first == changed {
		t.Errorf("got the keys %s, %s and %s: only the last should differ", first, same, changed)
	}
}
