//go:build cluster

package cluster

import (
	"archive/tar"
	"bytes"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"k8s.io/client-go/util/cert"
)

// The manual's two registries are one here. Only the mirror's name resolves in a pod.
const (
	origin = "registry.example.com"
	mirror = "mirror.example.com"

	registryUser, registryPassword = "team", "team-password"
)

// startRegistry serves TLS from a private CA, and asks for a login below /team.
func (s *site) startRegistry() {
	certificate, key, err := cert.GenerateSelfSignedCertKey(origin, nil, []string{mirror})
	s.must(err)
	pair, err := tls.X509KeyPair(certificate, key)
	s.must(err)
	s.Setenv("SSL_CERT_FILE", s.write("ca.crt", string(certificate)))
	images := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	s.serve("443", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); strings.HasPrefix(r.URL.Path, "/v2/team/") && (user != registryUser || password != registryPassword) {
			w.Header().Set("WWW-Authenticate", `Basic realm="team"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		images.ServeHTTP(w, r)
	}), &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12})

	login := base64.StdEncoding.EncodeToString([]byte(registryUser + ":" + registryPassword))
	s.Setenv("DOCKER_CONFIG", filepath.Dir(s.write("docker/config.json", fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, origin, login))))
}

// pushImage makes an image of some files and folders.
func (s *site) pushImage(ref string, entrypoint []string, files ...string) {
	dir := s.TempDir()
	s.run("cp -r " + strings.Join(files, " ") + " " + dir + " && chmod -R a+rX " + dir)
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	s.must(errors.Join(w.AddFS(os.DirFS(dir)), w.Close()))
	img, err := mutate.ConfigFile(mutate.MediaType(empty.Image, types.OCIManifestSchema1), &v1.ConfigFile{
		OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"}, Config: v1.Config{Entrypoint: entrypoint},
	})
	s.must(err)
	img, err = mutate.AppendLayers(mutate.ConfigMediaType(img, types.OCIConfigJSON), static.NewLayer(archive.Bytes(), types.OCIUncompressedLayer))
	s.must(err)
	tag, err := name.NewTag(ref)
	s.must(err)
	s.must(remote.Write(tag, img, remote.WithContext(s.Context())))
}
