package main

import (
	"context"
	"fmt"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/internal/controller/shared/uninstall"
)

// serveWebhook serves until ctx ends. Outside a pod there is no certificate, and no caller.
func (c *cli) serveWebhook(ctx context.Context, cfg *rest.Config) error {
	if c.TLSServerCertsDir == "" || c.WebhookAddress == "0" {
		return nil
	}
	kube, err := client.New(cfg, client.Options{})
	if err != nil {
		return fmt.Errorf("cannot create the webhook's client: %w", err)
	}
	return uninstall.Guard{Kube: kube}.Serve(ctx, c.WebhookAddress, c.TLSServerCertsDir)
}
