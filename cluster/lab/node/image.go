package node

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// pull unpacks an image of the lab's registry into root.
func pull(ctx context.Context, registry, image string, root *os.Root) (v1.Config, error) {
	ref, err := name.ParseReference(image, name.StrictValidation)
	if err != nil {
		return v1.Config{}, err
	}
	if ref.Context().RegistryStr() != registry {
		return v1.Config{}, fmt.Errorf("the lab runs only images of its own registry, %s", registry)
	}
	img, err := remote.Image(ref, remote.WithContext(ctx), remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH}))
	if err != nil {
		return v1.Config{}, err
	}
	config, err := img.ConfigFile()
	if err != nil {
		return v1.Config{}, err
	}
	files := mutate.Extract(img)
	defer files.Close()
	return config.Config, unpack(files, root)
}

// unpack writes the regular files of a tar stream.
func unpack(stream io.Reader, root *os.Root) error {
	for files := tar.NewReader(stream); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		if err := writeFile(root, header.Name, files, header.FileInfo().Mode().Perm()); err != nil {
			return err
		}
	}
}

// writeFile writes a file by the path that it has in the container.
func writeFile(root *os.Root, file string, content io.Reader, mode fs.FileMode) error {
	file = path.Clean("/" + file)[1:]
	if err := root.MkdirAll(path.Dir(file), 0o755); err != nil {
		return err
	}
	f, err := root.OpenFile(file, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Close())
}
