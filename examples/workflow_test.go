package examples

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestGitHubRunsEveryCheck(t *testing.T) {
	var targets []string
	for _, m := range regexp.MustCompile(`(?m)^ +- make (.+)$`).FindAllStringSubmatch(read(t, ".github/workflows/ci.yml"), -1) {
		targets = append(targets, strings.Fields(m[1])...)
	}
	checks := regexp.MustCompile(`(?m)^(?:check|nice .* make) (\S+)`).FindAllStringSubmatch(read(t, ".ci/run"), -1)
	if len(checks) == 0 {
		t.Fatal("found no check in .ci/run")
	}
	for _, m := range checks {
		// GitHub's runners lack the cgroups that e2e-cluster needs.
		if !slices.Contains(targets, m[1]) && m[1] != "e2e-cluster" {
			t.Errorf(".ci/run makes %s, and ci.yml does not", m[1])
		}
	}
}
