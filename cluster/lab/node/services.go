package node

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ServeHTTP is a CONNECT proxy that leads to the pods behind the cluster's
// Services, and nowhere else.
func (n *Node) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodConnect {
		http.Error(w, "only CONNECT is supported", http.StatusMethodNotAllowed)
		return
	}
	backend, err := n.dial(r.Context(), r.Host)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer backend.Close()
	caller, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	defer caller.Close()

	_, _ = io.WriteString(caller, "HTTP/1.1 200 OK\r\n\r\n")
	splice(caller, buffered, backend)
}

func (n *Node) dial(ctx context.Context, target string) (net.Conn, error) {
	address, err := n.backend(ctx, target)
	if err != nil {
		return nil, err
	}
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}

// backend returns the address of a ready pod behind SERVICE.NAMESPACE:PORT.
func (n *Node) backend(ctx context.Context, target string) (string, error) {
	host, port, err := net.SplitHostPort(target)
	parts := strings.Split(host, ".")
	if err != nil || len(parts) < 2 {
		return "", fmt.Errorf("%s is not SERVICE.NAMESPACE:PORT", target)
	}
	service := &corev1.Service{}
	if err := n.kube.Get(ctx, client.ObjectKey{Namespace: parts[1], Name: parts[0]}, service); err != nil {
		return "", err
	}

	n.mu.Lock()
	defer n.mu.Unlock()
	for _, p := range n.pods {
		if address := p.serves(service, port); address != "" {
			return address, nil
		}
	}
	return "", fmt.Errorf("no ready pod serves %s", target)
}

// serves returns the pod's address for a port of a Service, if it has one.
func (p *pod) serves(service *corev1.Service, port string) string {
	selector := service.Spec.Selector
	if p.namespace != service.Namespace || len(selector) == 0 || !labels.SelectorFromSet(selector).Matches(labels.Set(p.template.Labels)) {
		return ""
	}
	addresses, problem := p.state()
	if problem != nil {
		return ""
	}
	for _, sp := range service.Spec.Ports {
		if strconv.Itoa(int(sp.Port)) != port {
			continue
		}
		for _, cp := range p.template.Spec.Containers[0].Ports {
			if cp.Name != "" && (cp.Name == sp.TargetPort.StrVal || cp.ContainerPort == sp.TargetPort.IntVal) {
				return addresses[cp.Name]
			}
		}
	}
	return ""
}
