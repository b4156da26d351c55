package assets

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
)

// KubernetesVersion is the release that the lab runs unless it is given another.
const KubernetesVersion = "1.34.3"

var (
	kubernetesPrograms = []string{"kube-apiserver", "kube-controller-manager", "kubectl"}
	allPrograms        = append([]string{"etcd"}, kubernetesPrograms...)
	releasePattern     = regexp.MustCompile(`^\d+\.\d+\.\d+$`)
)

// KubernetesOr returns the given folder, the value of KUBEBUILDER_ASSETS, if it
// has all that a lab needs, and otherwise that of KubernetesVersion.
func (c *Cache) KubernetesOr(ctx context.Context, given string) (string, error) {
	if given != "" {
		missing := slices.DeleteFunc(slices.Clone(allPrograms), func(p string) bool { return exists(filepath.Join(given, p)) })
		if len(missing) == 0 {
			return filepath.Abs(given)
		}
		// This is usual: setup-envtest's folders have no controller manager.
		c.out.Say("KUBEBUILDER_ASSETS (%s) lacks %s, so the lab uses its own Kubernetes %s.",
			given, strings.Join(missing, ", "), KubernetesVersion)
	}
	return c.Kubernetes(ctx, KubernetesVersion)
}

// Kubernetes returns a folder with etcd, kube-apiserver, kube-controller-manager
// and kubectl, from conda-forge if micromamba can get them, else from upstream.
func (c *Cache) Kubernetes(ctx context.Context, version string) (string, error) {
	if !releasePattern.MatchString(version) {
		return "", fmt.Errorf("%q is not a Kubernetes release: write it like %s", version, KubernetesVersion)
	}
	dir, err := c.Entry(ctx, "kubernetes-"+version, "Fetching Kubernetes "+version+" and etcd", func(dir string) error {
		if _, err := exec.LookPath("micromamba"); err == nil {
			err := c.Conda(ctx, dir, "kubernetes-server="+version, "kubernetes-client="+version, "etcd")
			if err == nil || ctx.Err() != nil {
				return err
			}
			c.out.Say("%v\nTrying the upstream downloads instead.", err)
		}
		if err := c.upstream.fetch(ctx, version, filepath.Join(dir, "bin")); err != nil {
			return fmt.Errorf("%w; install micromamba, or set KUBEBUILDER_ASSETS to a folder with %s", err, strings.Join(allPrograms, ", "))
		}
		return nil
	})
	if err != nil {
		return "", fmt.Errorf("cannot fetch Kubernetes %s: %w", version, err)
	}
	return filepath.Join(dir, "bin"), nil
}

// Conda installs packages of conda-forge into a folder.
func (c *Cache) Conda(ctx context.Context, prefix string, packages ...string) error {
	return c.procs.Run(ctx, proc.Command{
		Name: "micromamba",
		Path: "micromamba",
		Args: append([]string{"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}, packages...),
	})
}
