package main

import (
	"context"
	"fmt"
	"net"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/provider-neutron/provider-neutron/internal/controller/shared/uninstall"
)

// serveWebhook serves until ctx ends. Outside a pod there is no certificate, and no caller.
func (c *cli) serveWebhook(ctx context.Context, cfg *rest.Config) error {
	if c.TLSServerCertsDir == "" || c.WebhookAddress == "0" {
		return nil
	}
	address, err := net.ResolveTCPAddr("tcp", c.WebhookAddress)
	if err != nil {
		return fmt.Errorf("--webhook-address: %w", err)
	}
	kube, err := client.New(cfg, client.Options{})
	if err != nil {
		return fmt.Errorf("cannot create the webhook's client: %w", err)
	}
	host, _, _ := net.SplitHostPort(c.WebhookAddress)
	server := webhook.NewServer(webhook.Options{Host: host, Port: address.Port, CertDir: c.TLSServerCertsDir})
	server.Register("/validate-uninstall", &admission.Webhook{Handler: uninstall.Guard{Kube: kube}})
	if err := server.Start(ctx); err != nil {
		return fmt.Errorf("cannot serve the webhook: %w", err)
	}
	return nil
}
