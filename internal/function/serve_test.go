package function

import (
	"context"
	"net"
	"strings"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	grpcstatus "google.golang.org/grpc/status"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
	"github.com/provider-neutron/provider-neutron/cluster/lab/scrape"
)

// A heldFunction answers once it is released.
type heldFunction struct {
	fnv1.UnimplementedFunctionRunnerServiceServer

	entered, release chan struct{}
}

func (f heldFunction) RunFunction(ctx context.Context, _ *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	close(f.entered)
	select {
	case <-f.release:
		return &fnv1.RunFunctionResponse{}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func loopbackServer(t *testing.T) Server {
	t.Helper()
	var rpc, metrics, health int
	if err := proc.FreePorts(&rpc, &metrics, &health); err != nil {
		t.Fatal(err)
	}
	return Server{
		Address: proc.Loopback(rpc), MetricsAddress: proc.Loopback(metrics), HealthAddress: proc.Loopback(health),
		Insecure: true, MaxRequestBytes: 1 << 20,
	}
}

func waitUntil(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func TestServeDrains(t *testing.T) {
	cases := map[string]struct {
		reason string
		drain  time.Duration
		want   codes.Code
	}{
		"CallFinishes": {reason: "A call in flight gets its answer.", drain: time.Hour, want: codes.OK},
		"CallHangs":    {reason: "A call that never ends does not hold the server up.", drain: time.Millisecond, want: codes.Unavailable},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			s, fn := loopbackServer(t), heldFunction{entered: make(chan struct{}), release: make(chan struct{})}
			s.DrainTimeout = tc.drain
			probe := func(path string) error { return proc.HTTP("http://" + s.HealthAddress + path)(t.Context()) }
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			served, called := make(chan error, 1), make(chan error, 1)
			go func() { served <- s.Serve(ctx, fn) }()
			waitUntil(t, "readiness", func() bool { return probe("/readyz") == nil })

			conn, err := grpc.NewClient(s.Address, grpc.WithTransportCredentials(insecure.NewCredentials()))
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close()
			if got, err := healthv1.NewHealthClient(conn).Check(t.Context(), &healthv1.HealthCheckRequest{}); got.GetStatus() != healthv1.HealthCheckResponse_SERVING {
				t.Fatalf("gRPC health: got %v, %v", got, err)
			}
			go func() {
				_, err := fnv1.NewFunctionRunnerServiceClient(conn).RunFunction(t.Context(), &fnv1.RunFunctionRequest{})
				called <- err
			}()
			<-fn.entered
			waitUntil(t, "the call to be counted", func() bool {
				m, _ := scrape.Get(t.Context(), s.MetricsAddress)
				return m.Sum("grpc_server_started_total", "grpc_method=RunFunction") == 1
			})

			stop()
			waitUntil(t, "new connections to be refused", func() bool { return proc.Listening("tcp", s.Address)(t.Context()) != nil })
			if tc.want == codes.OK {
				if live, ready := probe("/healthz"), probe("/readyz"); live != nil || ready == nil {
					t.Errorf("want a draining server live and not ready, got %v and %v", live, ready)
				}
				close(fn.release)
			}
			if err := <-called; grpcstatus.Code(err) != tc.want {
				t.Errorf("%s\nRunFunction: want %v, got %v", tc.reason, tc.want, err)
			}
			if err := <-served; err != nil {
				t.Errorf("%s\nServe: %v", tc.reason, err)
			}
		})
	}
}

func TestServeFails(t *testing.T) {
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	cases := map[string]struct {
		change func(*Server)
		want   string
	}{
		"GRPCAddressTaken":    {func(s *Server) { s.Address = taken.Addr().String() }, "cannot listen for gRPC"},
		"MetricsAddressTaken": {func(s *Server) { s.MetricsAddress = taken.Addr().String() }, "cannot serve metrics"},
		"HealthAddressTaken":  {func(s *Server) { s.HealthAddress = taken.Addr().String() }, "cannot serve health checks"},
		"NoCertificates":      {func(s *Server) { s.Insecure = false }, "--tls-server-certs-dir"},
		"EmptyCertsDir":       {func(s *Server) { s.Insecure, s.CertsDir = false, t.TempDir() }, "tls.crt"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			s := loopbackServer(t)
			tc.change(&s)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			if err := s.Serve(ctx, heldFunction{}); err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("want an error with %q, got %v", tc.want, err)
			}
		})
	}
}
