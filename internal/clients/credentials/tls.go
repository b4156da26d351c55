package credentials

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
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

func (s *settings) tls(load func(key, path string) ([]byte, error)) (TLS, error) {
	// A setting holds PEM text, or a path.
	pem := func(key, value string) (string, error) {
		if value == "" || strings.Contains(value, "-----BEGIN") {
			return value, nil
		}
		file, err := load(key, value)
		if err == nil && len(file) == 0 {
			err = fmt.Errorf("%s: the file is empty", key)
		}
		// The mark that Windows editors add would hide the first block.
		return strings.TrimPrefix(string(file), byteOrderMark), err
	}
	verify, errVerify := boolean("verify", cmp.Or(s.text("verify"), "true"))
	insecure, errInsecure := boolean("insecure", cmp.Or(s.text("insecure"), "false"))
	ca, errCA := pem("cacert", s.text("cacert"))
	cert, errCert := pem("cert", s.text("cert"))
	key, errKey := pem("key", s.text("key", "cert")) // One file may hold both.
	if err := cmp.Or(errVerify, errInsecure, errCA, errCert, errKey); err != nil {
		return TLS{}, err
	}
	t := TLS{CA: ca, Cert: Secret(cert), Key: Secret(key), Insecure: insecure || !verify}
	_, err := t.Config()
	return t, err
}

func boolean(field, v string) (bool, error) {
	switch strings.ToLower(v) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%s must be true or false", field)
}
