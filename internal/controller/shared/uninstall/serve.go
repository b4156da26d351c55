package uninstall

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// Serve answers the API server until ctx ends. certsDir holds tls.crt and tls.key.
// It stands apart from the manager, so that a standby answers too.
func (g Guard) Serve(ctx context.Context, address, certsDir string) error {
	// Calls are rare, so each reads the files, which Crossplane may have renewed.
	certificate := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(filepath.Join(certsDir, "tls.crt"), filepath.Join(certsDir, "tls.key"))
		return &pair, err
	}
	if _, err := certificate(nil); err != nil {
		return fmt.Errorf("cannot read the webhook's certificate: %w", err)
	}
	mux := http.NewServeMux()
	mux.Handle("POST /validate-uninstall", &admission.Webhook{Handler: g})
	server := &http.Server{
		Addr: address, Handler: mux, ReadTimeout: 30 * time.Second,
		TLSConfig: &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: certificate},
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.ListenAndServeTLS("", ""); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("cannot serve the webhook: %w", err)
	}
	return nil
}
