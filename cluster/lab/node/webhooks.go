package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// routeWebhooks lets the API server reach providers. It would dial a Service's cluster
// IP, which leads nowhere here, so each becomes an alias of a loopback address of its own.
func (n *Node) routeWebhooks(ctx context.Context) error {
	list := &corev1.ServiceList{}
	if err := n.kube.List(ctx, list); err != nil {
		return err
	}
	var errs []error
	for _, s := range list.Items {
		i := slices.IndexFunc(s.Spec.Ports, func(p corev1.ServicePort) bool { return p.Name == "webhook" })
		if i >= 0 && s.Spec.Type == corev1.ServiceTypeClusterIP {
			errs = append(errs, n.route(ctx, &s, strconv.Itoa(int(s.Spec.Ports[i].Port))))
		}
	}
	return errors.Join(errs...)
}

// route forwards a port of a Service until the context ends.
func (n *Node) route(ctx context.Context, s *corev1.Service, port string) error {
	// If another lab on the host's network has the address, the next sync draws again.
	host := fmt.Sprintf("127.1.%d.%d", rand.N(256), 1+rand.N(254))
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, port))
	if err != nil {
		return err
	}
	patch := client.MergeFrom(s.DeepCopy())
	s.Spec.Type, s.Spec.ExternalName = corev1.ServiceTypeExternalName, host
	if err := n.kube.Patch(ctx, s, patch); err != nil {
		return errors.Join(err, listener.Close())
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	target := net.JoinHostPort(s.Name+"."+s.Namespace, port)
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			go n.forward(ctx, caller, target)
		}
	}()
	return nil
}

func (n *Node) forward(ctx context.Context, caller net.Conn, target string) {
	defer caller.Close()
	backend, err := n.dial(ctx, target)
	if err != nil {
		slog.Info("Cannot reach a webhook", "error", err)
		return
	}
	splice(caller, caller, backend)
}

// splice copies both ways until an end closes, which reports a break in its own way.
func splice(toCaller io.Writer, fromCaller io.Reader, backend net.Conn) {
	defer backend.Close()
	go func() {
		_, _ = io.Copy(backend, fromCaller)
		_ = backend.Close()
	}()
	_, _ = io.Copy(toCaller, backend)
}
