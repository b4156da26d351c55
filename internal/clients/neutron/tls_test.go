package neutron

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/sim"
	"github.com/provider-neutron/provider-neutron/internal/clients/credentials"
)

func TestAPrivateCAAndAClientCertificate(t *testing.T) {
	cloud := sim.New()
	server := httptest.NewUnstartedServer(cloud)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	// Under TLS 1.3 a client may see the connection close before it sees why.
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert, MaxVersion: tls.VersionTLS12}
	server.StartTLS()
	defer server.Close()

	// The server's self-signed pair serves as the CA and as the client's.
	cert := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	key := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey))(t)}))
	files := map[string][]byte{
		"ca.crt": []byte(cert), "tls.crt": []byte(cert), "tls.key": []byte(key), "both.pem": []byte(cert + key),
		"windows.crt": []byte("\uFEFF" + strings.ReplaceAll(cert, "\n", "\r\n")),
	}
	cases := map[string]struct{ settings, bundle, refusal string }{
		"BundleKey":     {settings: "cacert: /etc/absent.pem, cert: tls.crt, key: tls.key", bundle: "ca.crt"},
		"Paths":         {settings: "cacert: /home/ana/ca.crt, cert: ~/tls.crt, key: ./tls.key"},
		"Windows":       {settings: `cacert: 'C:\certs\windows.crt', cert: both.pem`},
		"Inline":        {settings: fmt.Sprintf("cacert: %q, cert: %[1]q, key: %q", cert, key)},
		"Unverified":    {settings: "verify: false, cert: both.pem"},
		"UnknownCA":     {settings: "cert: both.pem", refusal: "set spec.caBundleKey"},
		"NoCertificate": {bundle: "ca.crt", refusal: "may want a client certificate"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			files["clouds.yaml"] = fmt.Appendf(nil, "clouds: {a: {auth: {auth_url: %q, username: demo, password: demo-password, project_name: demo}, %s}}",
				server.URL+sim.IdentityPath, tc.settings)
			creds := must(credentials.Parse(files, credentials.Source{Key: "clouds.yaml", CABundleKey: tc.bundle}))(t)
			_, err := must(New(creds, time.Minute))(t).CreateGroup(t.Context(), GroupFields{Name: &name})
			if tc.refusal != "" {
				wantFault(t, err, ErrUnavailable, tc.refusal)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}
