package identity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// duplicateWindow is how long to look out for what an unanswered create made.
const duplicateWindow = time.Hour

// Find sets Current: by the external name, else by the spec's import, else by the
// marker of an earlier create, else as its policy's. It also looks for duplicates.
func (r *Resource[R]) Find(ctx context.Context) error {
	if err := r.findByID(ctx); err != nil {
		return err
	}
	creates := &r.State.InFlight
	if creates.Left(duplicateWindow) == 0 {
		*creates = state.InFlight{}
	}
	var err error
	switch imp := r.spec().Import; {
	case r.Exists() && creates.Unanswered == 0:
		return nil
	case r.Exists():
		r.duplicates, err = r.marked(ctx)
		return err
	case imp != nil && !meta.WasDeleted(r.Object):
		err = r.findImport(ctx, imp)
	default:
		err = r.findByMarker(ctx)
	}
	if r.Recall != nil && r.Owner().Policy != "" && !meta.WasDeleted(r.Object) {
		err = r.findAgain(ctx, err)
	}
	// Such a cloud holds nothing of this object's, so its deletion need not wait.
	if errors.Is(err, neutron.ErrUnsupported) && creates.Unanswered == 0 {
		return status.Rejected(errors.Unwrap(err))
	}
	return err
}

func (r *Resource[R]) read(ctx context.Context, id string) error {
	get := r.Read
	if get == nil {
		get = r.API(r.Conn).Get
	}
	got, err := get(ctx, id)
	if err != nil {
		return fmt.Errorf("cannot read the %s: %w", r.Noun, err)
	}
	r.Current = got
	return nil
}

func (r *Resource[R]) findByID(ctx context.Context) error {
	named := index.ExternalID(r.Object)
	// kubectl replace drops annotations. Without this hint the resource would leak.
	id := cmp.Or(named, r.spec().ObservedID)
	if id == "" {
		return nil
	}
	if !neutron.IsID(id) {
		return status.Is(v1alpha1.ReasonNotFound,
			"the annotation crossplane.io/external-name must be a Neutron id, not %.64q: correct it, or remove it to create a new %s", named, r.Noun)
	}

	switch err := r.read(ctx, id); {
	case !errors.Is(err, neutron.ErrNotFound):
		return err
	case named == "":
		return nil
	case r.State.ID != id:
		// Creating one would hide a typo, and leak one on each sync from Git.
		return status.Is(v1alpha1.ReasonNotFound,
			"project %s has no %s %s: correct the annotation crossplane.io/external-name, or remove it to create a new %[2]s", r.project(), r.Noun, id)
	}
	if err := r.State.TrustGone(r.Conn.Session); err != nil {
		return fmt.Errorf("%s %w: put the credentials back, or remove the annotation crossplane.io/external-name to leave it behind", r.Noun, err)
	}
	return nil
}

// marked returns the ids of what this object's creates have made, other than Current.
func (r *Resource[R]) marked(ctx context.Context) ([]string, error) {
	markers := slices.Clone(r.State.InFlight.Markers)
	if r.Marker != "" && !r.Exists() && !slices.Contains(markers, r.Marker) {
		markers = append(markers, r.Marker)
	}
	return r.withMarkers(ctx, markers...)
}

func (r *Resource[R]) withMarkers(ctx context.Context, markers ...string) ([]string, error) {
	var ids []string
	for _, marker := range markers {
		found, err := r.API(r.Conn).Find(ctx, neutron.Query{ProjectID: r.project(), Description: marker})
		if errors.Is(err, neutron.ErrOverQuota) {
			// A project's first list makes its default group, whose rules need room.
			return nil, r.createFailure(err)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot look for the %s of an earlier attempt: %w", r.Noun, err)
		}
		for _, one := range found {
			if id := one.Metadata().ID; id != r.id() {
				ids = append(ids, id)
			}
		}
	}
	return ids, nil
}

func (r *Resource[R]) findByMarker(ctx context.Context) error {
	ids, err := r.marked(ctx)
	if err != nil || len(ids) == 0 {
		return err
	}
	if err := r.read(ctx, ids[0]); err != nil {
		return err
	}
	found := r.ByContent && !slices.Contains(r.State.InFlight.Markers, r.Marker)
	r.duplicates = ids[1:]
	creates := &r.State.InFlight
	for creates.Resolved(); creates.Unanswered < len(r.duplicates); {
		creates.Sent(r.Marker)
	}
	r.recordCreated()
	r.State.Found = r.State.Found || found
	return nil
}

// findImport never leads to a create: what was to be adopted is not made up.
func (r *Resource[R]) findImport(ctx context.Context, imp *v1alpha1.Import) error {
	none := status.Is(v1alpha1.ReasonNotFound,
		"no %s of project %s matches spec.forProvider.import, case included: correct it, or remove it to create a new %[1]s", r.Noun, r.project())
	id := strings.ToLower(string(imp.ID))
	if id == "" {
		if r.Unlisted != "" {
			none.Message += ". " + r.Unlisted
		}
		q := neutron.Query{ProjectID: r.project(), Name: imp.Name}
		for _, tag := range imp.Tags {
			q.Tags = append(q.Tags, string(tag))
		}
		found, err := r.API(r.Conn).Find(ctx, q)
		switch {
		case len(q.Tags) > 0 && neutron.Refused(err):
			return status.Is(v1alpha1.ReasonRejected, "cannot search by tag, and this cloud may have no tags: %v: import by id or name", err)
		case err != nil:
			return fmt.Errorf("cannot search for the %s to import: %w", r.Noun, err)
		case len(found) == 0:
			return none
		case len(found) > 1:
			return status.Is(v1alpha1.ReasonNotFound, "spec.forProvider.import matches %d %ss: %s: import one by its id", len(found), r.Noun,
				textfmt.Each(found, func(one R) string { return fmt.Sprintf("%s (%q)", one.Metadata().ID, one.Metadata().Name) }))
		}
		id = found[0].Metadata().ID
	}
	if err := r.read(ctx, id); !errors.Is(err, neutron.ErrNotFound) {
		return err
	}
	return none
}
