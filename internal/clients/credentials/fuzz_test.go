package credentials

import (
	"strings"
	"testing"
)

// FuzzParse puts a secret between two halves of a document.
func FuzzParse(f *testing.F) {
	for name, secret := range map[string]string{"horizon.yaml": "correct horse", "application-credential.yaml": "s3cr3t-_Value", "contrib.json": `p\u00e4ss`} {
		before, after, _ := strings.Cut(sample(f, name), secret)
		f.Add(before, after)
	}
	f.Add("clouds: {a: &a {regions: [{name: r, values: {verify: no}}], auth: {auth_url: 'http://k', token: ", "}}, b: {<<: *a}}")
	f.Add(`{"auth_url": "http://k", "token": "t", "cert": "a.pem", "key": "-----BEGIN `, `"}`)

	const secret = "Zq7Canary"
	f.Fuzz(func(t *testing.T, before, after string) {
		c, err := parse(before+secret+after, Source{})
		if err != nil {
			// The names of clouds are listed, so a secret that has become one is no secret.
			text, _, _ := strings.Cut(err.Error(), "it lists the clouds")
			if strings.Contains(text, secret) {
				t.Fatalf("the error repeats the secret: %v", err)
			}
			return
		}
		proofs := 0
		for _, s := range []Secret{c.Password, c.Token, c.ApplicationCredential.Secret} {
			proofs += min(len(s), 1)
		}
		if proofs != 1 || !strings.HasSuffix(c.AuthURL, "/v3/") {
			t.Fatalf("want one secret and a v3 URL, got %d and %q", proofs, c.AuthURL)
		}
	})
}
