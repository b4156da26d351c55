//go:build cluster

package cluster

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
)

// startArgoCD runs its controller and its repo server as processes, and has them sync a folder
// of Git to the namespace shop. Its program comes without CRDs, so these take any field.
func (s *site) startArgoCD(repo string) {
	for _, kind := range []string{"Application", "AppProject"} {
		s.apply(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[2]ss.argoproj.io},
			spec: {group: argoproj.io, scope: Namespaced, names: {kind: %[1]s, plural: %[2]ss}, versions: [{name: v1alpha1, served: true, storage: true,
			schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, kind, strings.ToLower(kind)))
	}
	s.run("kubectl create namespace argocd", "kubectl -n argocd create configmap argocd-cm",
		"kubectl -n argocd create secret generic argocd-secret --from-literal server.secretkey=test",
		"kubectl -n argocd label configmap/argocd-cm secret/argocd-secret app.kubernetes.io/part-of=argocd")
	s.run(s.manual("gitops.md", "Argo CD")[0])
	s.apply(`{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: default, namespace: argocd},
		spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}]}}`)
	s.apply(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd},
		spec: {project: default, source: {repoURL: "file://` + repo + `", path: ".", targetRevision: main},
		destination: {server: "https://kubernetes.default.svc", namespace: shop}, syncPolicy: {automated: {}}}}`)

	s.start("redis-server", "--bind", "127.0.0.1", "--save", "")
	home := filepath.Dir(s.write("argocd/empty", ""))
	for program, args := range map[string][]string{
		"argocd-repo-server":            {"--redis", "127.0.0.1:6379"},
		"argocd-application-controller": {"--redis", "127.0.0.1:6379", "--repo-server", "127.0.0.1:8081", "--namespace", "argocd"},
	} {
		_, err := s.procs.Start(proc.Command{Name: program, Path: "argocd", Args: args, Grace: time.Second, Env: []string{
			"ARGOCD_BINARY_NAME=" + program, "ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false",
			"HOME=" + home, "TMPDIR=" + home, "ARGOCD_PLUGINSOCKFILEPATH=" + home,
		}})
		s.must(err)
	}
}

// commit puts a manifest in Git, and waits until Argo CD has synced it and finds it so healthy.
func (s *site) commit(repo, manifest, health string) {
	s.Helper()
	s.write(filepath.Join(filepath.Base(repo), "policy.yaml"), manifest)
	revision := strings.TrimSpace(s.run("cd "+repo, "git add -A", "git -c user.name=test -c user.email=test@example.com -c commit.gpgSign=false commit -qm edit", "git rev-parse HEAD"))
	s.awaitOutput(`kubectl -n argocd annotate --overwrite application shop argocd.argoproj.io/refresh=normal && sleep 2
		kubectl -n argocd get application shop -o jsonpath='{.status.operationState.syncResult.revision} {.status.sync.status} {.status.health.status} {.status.conditions}'`,
		revision+" Synced "+health)
}
