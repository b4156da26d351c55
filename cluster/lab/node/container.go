package node

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/cluster/lab/controlplane"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
)

const serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"

// A container is an unpacked image, its volumes, and the command that runs it.
type container struct {
	root      string
	addresses Addresses
	command   proc.Command
}

func (n *Node) createContainer(ctx context.Context, p *pod, dir string) (*container, error) {
	spec := p.template.Spec
	if len(spec.Containers) != 1 || len(spec.InitContainers) > 0 {
		return nil, errors.New("the lab runs only pods of one container")
	}
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()

	// Volumes come first: a Secret is often late, and a pull is slow to repeat.
	token, err := controlplane.Token(ctx, n.kube, p.namespace, cmp.Or(spec.ServiceAccountName, "default"))
	if err != nil {
		return nil, err
	}
	if err := n.mount(ctx, p, token, root); err != nil {
		return nil, err
	}
	image, err := pull(ctx, n.opts.Registry, spec.Containers[0].Image, root)
	if err != nil {
		return nil, fmt.Errorf("cannot pull %s: %w", spec.Containers[0].Image, err)
	}

	c := &container{root: dir}
	if c.addresses, err = allocate(spec.Containers[0].Ports); err != nil {
		return nil, err
	}
	if c.command, err = command(p, image, c.addresses); err != nil {
		return nil, err
	}
	if n.opts.Chroot {
		return c, n.confine(c, spec.Containers[0].SecurityContext)
	}
	return c, n.relocate(c, spec.Containers[0].VolumeMounts, token)
}

// mount writes the Secret volumes and the service account's files.
func (n *Node) mount(ctx context.Context, p *pod, token string, root *os.Root) error {
	files := map[string][]byte{
		serviceAccountDir + "/token":     []byte(token),
		serviceAccountDir + "/ca.crt":    n.opts.Cluster.CAData,
		serviceAccountDir + "/namespace": []byte(p.namespace),
	}
	secrets := map[string]*corev1.SecretVolumeSource{}
	for _, v := range p.template.Spec.Volumes {
		secrets[v.Name] = v.Secret
	}
	for _, m := range p.template.Spec.Containers[0].VolumeMounts {
		source := secrets[m.Name]
		if source == nil {
			return fmt.Errorf("volume %s: the lab mounts only Secrets", m.Name)
		}
		secret := &corev1.Secret{}
		if err := n.kube.Get(ctx, client.ObjectKey{Namespace: p.namespace, Name: source.SecretName}, secret); err != nil {
			return fmt.Errorf("volume %s: %w", m.Name, err)
		}
		content, err := project(secret, source.Items)
		if err != nil {
			return fmt.Errorf("volume %s: %w", m.Name, err)
		}
		for name, data := range content {
			files[path.Join(m.MountPath, name)] = data
		}
	}
	for name, data := range files {
		if err := writeFile(root, name, bytes.NewReader(data), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// project returns the files of a Secret volume.
func project(secret *corev1.Secret, items []corev1.KeyToPath) (map[string][]byte, error) {
	if len(items) == 0 {
		return secret.Data, nil
	}
	files := map[string][]byte{}
	for _, item := range items {
		data, ok := secret.Data[item.Key]
		if !ok {
			return nil, fmt.Errorf("secret %s has no key %s", secret.Name, item.Key)
		}
		files[item.Path] = data
	}
	return files, nil
}

// allocate finds an address for each port, and one for health checks, which
// Crossplane's Deployments do not declare.
func allocate(ports []corev1.ContainerPort) (Addresses, error) {
	addresses := Addresses{}
	for _, p := range append([]corev1.ContainerPort{{Name: "health"}}, ports...) {
		if p.Name == "" {
			continue
		}
		port, err := proc.FreePort()
		if err != nil {
			return nil, err
		}
		addresses[p.Name] = proc.Loopback(port)
	}
	return addresses, nil
}

// command combines a container with its image as a kubelet does.
func command(p *pod, image v1.Config, addresses Addresses) (proc.Command, error) {
	c := p.template.Spec.Containers[0]
	env, err := environment(p, image.Env)
	if err != nil {
		return proc.Command{}, err
	}
	for name, address := range addresses {
		env[strings.ToUpper(strings.ReplaceAll(name, "-", "_"))+"_ADDRESS"] = address
	}

	program, args := image.Entrypoint, image.Cmd
	if len(c.Command) > 0 {
		program, args = env.expandAll(c.Command), nil
	}
	if len(c.Args) > 0 {
		args = env.expandAll(c.Args)
	}
	argv := append(append([]string{}, program...), args...)
	if len(argv) == 0 || !path.IsAbs(argv[0]) {
		return proc.Command{}, errors.New("the lab needs an entrypoint with an absolute path")
	}
	return proc.Command{Name: p.log, Path: argv[0], Args: argv[1:], Env: env.list(), CleanEnv: true}, nil
}

// confine makes the container's folder its root, where it finds its service
// account as in a cluster.
func (n *Node) confine(c *container, security *corev1.SecurityContext) error {
	api, err := url.Parse(n.opts.Cluster.Host)
	if err != nil {
		return err
	}
	c.command.Chroot, c.command.Dir = c.root, "/"
	c.command.Env = append(c.command.Env, "KUBERNETES_SERVICE_HOST="+api.Hostname(), "KUBERNETES_SERVICE_PORT="+api.Port())
	if n.opts.SetUser && security != nil && security.RunAsUser != nil && security.RunAsGroup != nil {
		//nolint:gosec // The API server keeps both ids within 31 bits.
		c.command.User = &syscall.Credential{Uid: uint32(*security.RunAsUser), Gid: uint32(*security.RunAsGroup)}
	}
	return nil
}

// relocate is for a lab that may not chroot: it points the process at its files.
func (n *Node) relocate(c *container, mounts []corev1.VolumeMount, token string) error {
	kubeconfig := filepath.Join(c.root, "kubeconfig")
	c.command.Path, c.command.Dir = filepath.Join(c.root, c.command.Path), c.root
	c.command.Env = append(relocateEnv(c.command.Env, mounts, c.root), "KUBECONFIG="+kubeconfig)
	return controlplane.WriteKubeconfig(kubeconfig, n.opts.Cluster, token)
}
