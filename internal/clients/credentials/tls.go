package credentials

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"path"
	"strings"
)

// TLS holds PEM text, never a path.
type TLS struct {
	// CA replaces the system's roots if it is set.
	CA string
	// Cert is secret too, since one file may hold both it and Key.
	Cert, Key Secret
	Insecure  bool
}

// Config returns the settings for a client.
func (t TLS) Config() (*tls.Config, error) {
	cfg := &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: t.Insecure} //nolint:gosec // Only on verify: false.
	if t.CA != "" {
		cfg.RootCAs = x509.NewCertPool()
		if !cfg.RootCAs.AppendCertsFromPEM([]byte(t.CA)) {
			return nil, errors.New("the CA bundle holds no PEM certificate")
		}
	}
	if t.Cert != "" || t.Key != "" {
		pair, err := tls.X509KeyPair([]byte(t.Cert), []byte(t.Key))
		if err != nil {
			return nil, errors.New("cert and key are not a PEM certificate and its unencrypted private key")
		}
		cfg.Certificates = []tls.Certificate{pair}
	}
	return cfg, nil
}

func (e entry) tls(data map[string][]byte, caBundleKey string) (TLS, error) {
	verify, errVerify := boolean("verify", cmp.Or(e.Verify, "true"))
	insecure, errInsecure := boolean("insecure", cmp.Or(e.Insecure, "false"))
	cert, errCert := pem(data, "cert", e.Cert)
	// One file may hold both the certificate and its key.
	key, errKey := pem(data, "key", cmp.Or(e.Key, e.Cert))
	ca, errCA := pem(data, "cacert", e.CACert)
	if caBundleKey != "" {
		bundle, err := value(data, caBundleKey)
		if ca, errCA = pemText(bundle), nil; err != nil {
			errCA = fmt.Errorf("spec.caBundleKey: %w", err)
		} else if ca == "" {
			errCA = fmt.Errorf("spec.caBundleKey: key %q is empty", caBundleKey)
		}
	}
	if err := cmp.Or(errVerify, errInsecure, errCA, errCert, errKey); err != nil {
		return TLS{}, err
	}
	t := TLS{CA: ca, Cert: Secret(cert), Key: Secret(key), Insecure: insecure || !verify}
	_, err := t.Config()
	return t, err
}

func boolean(field string, v text) (bool, error) {
	switch strings.ToLower(string(v)) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%s must be true or false", field)
}

// pem resolves a setting that holds PEM text or a path. A path stands for the
// Secret's key of the same file name, as kubectl's --from-file makes it.
func pem(data map[string][]byte, field string, v text) (string, error) {
	if v == "" || strings.Contains(string(v), "-----BEGIN") {
		return string(v), nil
	}
	content := data[path.Base(strings.ReplaceAll(string(v), `\`, "/"))]
	if len(content) == 0 {
		return "", fmt.Errorf("%s names a file, and the provider reads none: add the file to the Secret, with its file name as the key, or remove %[1]s", field)
	}
	return pemText(content), nil
}

// pemText drops the mark that Windows editors add, which would hide the first block.
func pemText(file []byte) string { return strings.TrimPrefix(string(file), byteOrderMark) }
