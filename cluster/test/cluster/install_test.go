//go:build cluster

package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
)

var codeBlock = regexp.MustCompile("(?s)```\\w+\\n(.*?)\\n```")

// manual returns the blocks of code under a heading of a guide.
func (s *site) manual(guide, heading string) (blocks []string) {
	s.Helper()
	page, err := os.ReadFile(filepath.Join(given.Root, "docs", "guides", guide))
	s.must(err)
	_, section, _ := strings.Cut(string(page), "# "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, found := range codeBlock.FindAllStringSubmatch(section, -1) {
		blocks = append(blocks, found[1])
	}
	if len(blocks) == 0 {
		s.Fatalf("%s has no code under %q", guide, heading)
	}
	return blocks
}

// policy opens one port of the servers whose names begin with its own.
func policy(name, service string) string {
	return fmt.Sprintf(`{apiVersion: policy.neutron.m.crossplane.io/v1alpha1, kind: CloudNetworkPolicy, metadata: {name: %[1]s, namespace: shop},
  spec: {tiers: [{name: host, attachTo: {serverNames: ["%[1]s-*"]}}], flows: [{name: public, from: [anywhere], to: [host], services: [%[2]s]}]}}`, name, service)
}

// A host is the port of a server.
type host struct {
	project *raw.Project
	id      string
}

func (s *site) boot(project *raw.Project, name string) host {
	network, err := project.CreateNetwork(s.Context(), name)
	s.must(err)
	s.must(project.CreateSubnet(s.Context(), network.ID, "10.9.0.0/24"))
	server, err := project.Boot(s.Context(), raw.Server{Name: name}, network.ID)
	s.must(err)
	ports, err := project.ListPorts(s.Context(), url.Values{"device_id": {server.ID}})
	s.must(err)
	return host{project, ports[0].ID}
}

// admits checks that the port has just one group, of that name, which opens just these TCP ports.
func (h host) admits(group string, want ...int) proc.Check {
	return func(ctx context.Context) error {
		port, err := h.project.GetPort(ctx, h.id)
		if err != nil || len(port.Groups) != 1 {
			return cmp.Or(err, fmt.Errorf("the port has the groups %v", port.Groups))
		}
		g, err := h.project.GetGroup(ctx, port.Groups[0])
		var open []int
		for _, r := range g.Rules {
			if r.Direction == "ingress" && r.Protocol != nil && *r.Protocol == "tcp" {
				open = append(open, *r.PortMin)
			}
		}
		if slices.Sort(open); err == nil && (g.Name != group || !slices.Equal(slices.Compact(open), want)) {
			return fmt.Errorf("want %s to open %v, got %s and %v", group, want, g.Name, open)
		}
		return err
	}
}

func TestTheInstallGuide(t *testing.T) {
	s := newSite(t)
	project := s.startCloud()
	web, api := s.boot(project, "web-1"), s.boot(project, "api-1")
	guide := func(heading string) []string { return s.manual("install.md", heading) }
	t.Setenv("ARCHS", runtime.GOARCH)

	t.Log("install")
	install := strings.Split(guide("Install and upgrade")[0], "\n")
	s.run(install[0])
	s.run("kubectl -n crossplane-system create secret docker-registry registry-login --docker-server " + mirror +
		" --docker-username " + registryUser + " --docker-password " + registryPassword)
	s.apply(guide("Publish them")[0])
	s.run(guide("Under the restricted standard")[0])
	s.run(install[1:]...)
	login := guide("Give it a login")
	s.run("cd "+given.Work, login[0])
	s.apply(login[1])

	t.Log("Argo CD's health follows a policy's")
	repo := work("git")
	s.run("kubectl create namespace shop", "git init -qb main "+repo)
	s.startArgoCD(repo)
	s.commit(repo, policy("web", "https"), "Healthy")
	s.must(web.admits("web-host", 443)(t.Context()))
	s.commit(repo, policy("web", "htps"), "Degraded")
	s.must(web.admits("web-host", 443)(t.Context()))
	s.commit(repo, policy("web", "http"), "Healthy")
	s.must(web.admits("web-host", 80)(t.Context()))
	s.run("kubectl -n argocd delete application shop")

	t.Log("upgrade, while edits go on")
	s.apply(policy("api", "tcp/8000"))
	s.await(api.admits("api-host", 8000))
	s.run(strings.ReplaceAll(install[0], "v1.2.3", "v1.3.0"))
	s.checkPods("v1.2.3")
	stop := s.keepEditing(web)
	s.run(guide("Upgrade")[0])
	s.checkPods("v1.3.0")
	last := stop()
	s.await(api.admits("api-host", last))
	s.wantGroups(project, 3)
	t.Logf("%d edits were made meanwhile", last-8000)

	t.Log("uninstall")
	if out, err := shell(t.Context(), "kubectl delete configuration.pkg --all --dry-run=server"); err == nil || !strings.Contains(out, "denied the request") {
		t.Errorf("want the webhook to keep the configuration, got %s", out)
	}
	s.run(guide("Uninstall")[0])
	s.wantGroups(project, 1)
	s.must(errors.Join(web.admits("default")(t.Context()), api.admits("default")(t.Context())))
	s.awaitOutput(`echo "[$(kubectl -n crossplane-system get pods -l pkg.crossplane.io/revision -o name)]"`, "[]")
}

// keepEditing edits the policy api, and checks that the other's host stays as it is. stop returns the last port.
func (s *site) keepEditing(other host) (stop func() int) {
	done, port := make(chan struct{}), 8000
	var editor sync.WaitGroup
	editor.Go(func() {
		for {
			port++
			_, err := shell(s.Context(), "kubectl apply -f - <<'END'\n"+policy("api", fmt.Sprint("tcp/", port))+"\nEND")
			if err := errors.Join(err, other.admits("web-host", 80)(s.Context())); err != nil && s.Context().Err() == nil {
				s.Error(err)
			}
			select {
			case <-done:
				return
			case <-time.After(4 * time.Second):
			}
		}
	})
	stop = sync.OnceValue(func() int {
		close(done)
		editor.Wait()
		return port
	})
	s.Cleanup(func() { stop() })
	return stop
}

// checkPods waits for two ready replicas of each program, and no other. None may have restarted.
func (s *site) checkPods(version string) {
	s.Helper()
	var pods corev1.PodList
	s.await(func(ctx context.Context) error {
		err := s.kube.List(ctx, &pods, client.HasLabels{"pkg.crossplane.io/revision"})
		for _, p := range pods.Items {
			if c := p.Status.ContainerStatuses; len(c) == 0 || !c[0].Ready || !strings.HasSuffix(p.Spec.Containers[0].Image, version) {
				return fmt.Errorf("pod %s is not ready at %s", p.Name, version)
			}
		}
		if err == nil && len(pods.Items) != 4 {
			return fmt.Errorf("want 4 pods, got %d", len(pods.Items))
		}
		return err
	})
	for _, p := range pods.Items {
		if c := p.Spec.Containers[0]; p.Status.ContainerStatuses[0].RestartCount > 0 || c.LivenessProbe == nil || c.Resources.Limits.Memory().IsZero() {
			s.Errorf("want pod %s to have a probe, a memory limit and no restart, got %+v", p.Name, p.Status.ContainerStatuses[0])
		}
	}
}

func (s *site) wantGroups(project *raw.Project, n int) {
	s.Helper()
	groups, err := project.ListGroups(s.Context(), nil)
	if s.must(err); len(groups) != n {
		s.Errorf("want %d groups with default, got %v", n, groups)
	}
}
