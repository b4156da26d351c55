package assets

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

const (
	etcdVersion = "v3.5.21"
	// maxChecksumsSize bounds the only download that is held in memory.
	maxChecksumsSize = 1 << 20
)

// upstream is where Kubernetes and etcd publish their releases.
type upstream struct {
	client     *http.Client
	kubernetes string
	etcd       string
}

func (u upstream) fetch(ctx context.Context, version, dir string) error {
	if runtime.GOOS != "linux" {
		return errors.New("upstream publishes its servers for Linux only")
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, program := range kubernetesPrograms {
		url := fmt.Sprintf("%s/v%s/bin/linux/%s/%s", u.kubernetes, version, runtime.GOARCH, program)
		if err := u.download(ctx, url, url+".sha256", filepath.Join(dir, program)); err != nil {
			return err
		}
	}

	release := u.etcd + "/" + etcdVersion + "/"
	name := "etcd-" + etcdVersion + "-linux-" + runtime.GOARCH
	archive := filepath.Join(dir, name+".tar.gz")
	defer os.Remove(archive)
	if err := u.download(ctx, release+name+".tar.gz", release+"SHA256SUMS", archive); err != nil {
		return err
	}
	if err := extract(archive, name+"/etcd", filepath.Join(dir, "etcd")); err != nil {
		return fmt.Errorf("cannot unpack etcd: %w", err)
	}
	return nil
}

// download saves url as path, which is left only if it has the published checksum.
func (u upstream) download(ctx context.Context, url, checksumsURL, path string) error {
	var checksums strings.Builder
	err := u.get(ctx, checksumsURL, func(r io.Reader) error {
		_, err := io.Copy(&checksums, io.LimitReader(r, maxChecksumsSize))
		return err
	})
	if err != nil {
		return err
	}
	want, ok := checksumOf(filepath.Base(path), checksums.String())
	if !ok {
		return fmt.Errorf("%s has no checksum for %s", checksumsURL, filepath.Base(path))
	}

	hash := sha256.New()
	err = u.get(ctx, url, func(r io.Reader) error { return writeProgram(path, io.TeeReader(r, hash)) })
	if got := hex.EncodeToString(hash.Sum(nil)); err == nil && got != want {
		err = fmt.Errorf("%s has the SHA-256 checksum %s, but %s was published", url, got, want)
	}
	if err != nil {
		_ = os.Remove(path)
	}
	return err
}

func (u upstream) get(ctx context.Context, url string, read func(io.Reader) error) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return err
	}
	resp, err := u.client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("cannot download %s: %s", url, resp.Status)
	}
	if err := read(resp.Body); err != nil {
		return fmt.Errorf("cannot download %s: %w", url, err)
	}
	return nil
}

// checksumOf reads either a bare checksum or the output of sha256sum.
func checksumOf(file, checksums string) (string, bool) {
	if fields := strings.Fields(checksums); len(fields) == 1 {
		return fields[0], true
	}
	for line := range strings.Lines(checksums) {
		if fields := strings.Fields(line); len(fields) == 2 && fields[1] == file {
			return fields[0], true
		}
	}
	return "", false
}

// extract saves one member of a .tar.gz file as path.
func extract(archive, member, path string) error {
	f, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer f.Close()
	unzipped, err := gzip.NewReader(f)
	if err != nil {
		return err
	}
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return fmt.Errorf("the archive has no %s", member)
		}
		if err != nil {
			return err
		}
		if header.Name == member {
			return writeProgram(path, files)
		}
	}
}

func writeProgram(path string, content io.Reader) error {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Close())
}
