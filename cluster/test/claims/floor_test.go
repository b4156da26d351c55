//go:build bench

package claims

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync/atomic"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/crossplane/function-sdk-go/response"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/protobuf/types/known/structpb"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/cluster/lab/controlplane"
)

var (
	floorGroup          = schema.GroupVersion{Group: "floor.example.org", Version: "v1"}
	treeKind, xTreeKind = floorGroup.WithKind("Tree"), floorGroup.WithKind("XTree")
	leafKind            = floorGroup.WithKind("Leaf")
)

// A floor is the function of testdata/floor.yaml. It composes a claim's leaves, and each turns Ready in one write.
type floor struct {
	fnv1.UnimplementedFunctionRunnerServiceServer

	runs atomic.Int64
}

func (f *floor) RunFunction(_ context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	f.runs.Add(1)
	spec := req.GetObserved().GetComposite().GetResource().GetFields()["spec"].GetStructValue().GetFields()
	leaf, err := structpb.NewStruct(map[string]any{
		"apiVersion": floorGroup.String(), "kind": leafKind.Kind,
		"metadata": map[string]any{"namespace": spec["claimRef"].GetStructValue().GetFields()["namespace"].GetStringValue()},
	})
	rsp := response.To(req, response.DefaultTTL)
	rsp.Desired = &fnv1.State{Resources: map[string]*fnv1.Resource{}}
	for i := range int(spec["leaves"].GetNumberValue()) {
		key, ready := fmt.Sprint("leaf", i), fnv1.Ready_READY_FALSE
		if req.GetObserved().GetResources()[key].GetResource().GetFields()["status"] != nil {
			ready = fnv1.Ready_READY_TRUE
		}
		rsp.Desired.Resources[key] = &fnv1.Resource{Resource: leaf, Ready: ready}
	}
	return rsp, err
}

// startFloor installs the floor, and serves it until the test ends.
func (t *team) startFloor() *floor {
	t.Helper()
	f := &floor{}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	t.Must(err)
	server := grpc.NewServer(grpc.Creds(credentials.NewServerTLSFromCert(t.trustedCertificate())))
	fnv1.RegisterFunctionRunnerServiceServer(server, f)
	go server.Serve(listener) //nolint:errcheck // It ends when it is stopped.
	t.Cleanup(server.Stop)

	manifests, err := os.Open("testdata/floor.yaml")
	t.Must(err)
	defer manifests.Close()
	for decoder := yaml.NewYAMLToJSONDecoder(manifests); ; {
		o := &unstructured.Unstructured{}
		if err = decoder.Decode(o); errors.Is(err, io.EOF) {
			break
		}
		t.Must(err)
		if t.Apply(o); o.GetKind() == "FunctionRevision" {
			t.Must(t.kube.Status().Patch(t.Context(), o, client.RawPatch(types.MergePatchType,
				fmt.Appendf(nil, `{"status": {"endpoint": "dns:///%s", "capabilities": ["composition"]}}`, listener.Addr()))))
		}
	}
	t.Eventually("the floor's kinds", func() error { return errors.Join(t.served(treeKind), t.served(leafKind)) })
	go t.readyLeaves(t.watch(leafKind))

	// The first claim waits for Crossplane's controllers and watches to start.
	j, first := t.record(treeKind), t.tree("first", 1)
	t.Apply(first)
	j.await(t, "the floor's first claim", 0, write.ready)
	t.removeAll(j, first)
	return f
}

func (t *team) served(kind schema.GroupVersionKind) error {
	_, err := t.kube.RESTMapper().RESTMapping(kind.GroupKind())
	return err
}

// trustedCertificate returns one for loopback that Crossplane's own authority has signed.
func (t *team) trustedCertificate() *tls.Certificate {
	t.Helper()
	secret := &corev1.Secret{}
	t.Must(t.kube.Get(t.Context(), client.ObjectKey{Namespace: controlplane.Namespace, Name: controlplane.AuthoritySecret}, secret))
	ca, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	t.Must(err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(24 * time.Hour)}
	signed, err := x509.CreateCertificate(rand.Reader, template, ca.Leaf, ca.Leaf.PublicKey, ca.PrivateKey)
	t.Must(err)
	return &tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: ca.PrivateKey}
}

func (t *team) readyLeaves(w watch.Interface) {
	for e := range w.ResultChan() {
		if leaf, ok := e.Object.(*unstructured.Unstructured); ok && e.Type == watch.Added {
			// A write that fails leaves its claim unready, which fails the test.
			go t.kube.Status().Patch(t.Context(), leaf, client.RawPatch(types.MergePatchType, []byte(`{"status": {"ready": true}}`))) //nolint:errcheck // See above.
		}
	}
}

// tree returns a claim of the floor.
func (t *team) tree(name string, leaves int64) *unstructured.Unstructured {
	claim := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"leaves": leaves}}}
	claim.SetGroupVersionKind(treeKind)
	claim.SetNamespace(t.Namespace)
	claim.SetName(name)
	return claim
}
