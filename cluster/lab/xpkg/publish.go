package xpkg

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
)

// A Publisher pushes built packages, with the logins in Docker's configuration.
type Publisher struct {
	// CLI is the Crossplane CLI.
	CLI   string
	Procs *proc.Group
}

// Publish pushes a release, the configuration last so that it never lacks a dependency.
// A package with several architectures becomes an index.
func (p Publisher) Publish(ctx context.Context, r Release, o Output) error {
	for _, pkg := range All {
		if err := checkTag(ctx, r.Ref(pkg), o.Files(pkg)); err != nil {
			return err
		}
	}
	for _, pkg := range All {
		args := []string{"xpkg", "push", r.Ref(pkg)}
		for _, file := range o.Files(pkg) {
			args = append(args, "--package-files", file)
		}
		if err := p.Procs.Run(ctx, proc.Command{Name: "xpkg", Path: p.CLI, Args: args}); err != nil {
			return fmt.Errorf("cannot push %s (if the registry wants a login, use docker login or see docs/guides/install.md): %w", r.Ref(pkg), err)
		}
	}
	return nil
}

// Digest returns what a registry holds under a tag.
func Digest(ctx context.Context, ref string) (v1.Hash, error) {
	d, err := fetch(ctx, ref)
	if err != nil {
		return v1.Hash{}, fmt.Errorf("cannot read %s back: %w", ref, err)
	}
	return d.Digest, nil
}

// checkTag refuses to give a tag other content: Crossplane pulls one only once, so
// clusters would run different code under one version.
func checkTag(ctx context.Context, ref string, files []string) error {
	d, err := fetch(ctx, ref)
	if absent(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot tell whether %s exists, so nothing was pushed: %w", ref, err)
	}
	published, err := imagesOf(d)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", ref, err)
	}
	built := make([]v1.Image, len(files))
	for i, file := range files {
		if built[i], err = tarball.ImageFromPath(file, nil); err != nil {
			return err
		}
	}
	if !slices.EqualFunc(published, built, sameImage) {
		return fmt.Errorf("%s exists with other content, and clusters that have it would not pull it again: choose a new VERSION", ref)
	}
	return nil
}

// absent reports whether a registry may mean "not found". Some refuse access to a
// repository that does not exist yet, and a login that is really bad stops the push.
func absent(err error) bool {
	answer, ok := errors.AsType[*transport.Error](err)
	return ok && slices.Contains([]int{http.StatusNotFound, http.StatusUnauthorized, http.StatusForbidden}, answer.StatusCode)
}

// sameImage compares the digests of the configs, which cover the layers. Those of the
// manifests differ, since a push annotates them.
func sameImage(a, b v1.Image) bool {
	configA, errA := a.ConfigName()
	configB, errB := b.ConfigName()
	return errA == nil && errB == nil && configA == configB
}

func fetch(ctx context.Context, ref string) (*remote.Descriptor, error) {
	tag, err := name.NewTag(ref, name.StrictValidation)
	if err != nil {
		return nil, err
	}
	return remote.Get(tag, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain))
}

// imagesOf returns the images of an index, or the one image.
func imagesOf(d *remote.Descriptor) ([]v1.Image, error) {
	if !d.MediaType.IsIndex() {
		img, err := d.Image()
		return []v1.Image{img}, err
	}
	index, err := d.ImageIndex()
	if err != nil {
		return nil, err
	}
	manifest, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	images := make([]v1.Image, len(manifest.Manifests))
	for i, m := range manifest.Manifests {
		if images[i], err = index.Image(m.Digest); err != nil {
			return nil, err
		}
	}
	return images, nil
}
