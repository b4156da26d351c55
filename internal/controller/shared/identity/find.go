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

// find reads the object's resource, if it has one, and lists any duplicates.
func (e *external[T]) find(ctx context.Context) error {
	if err := e.findByID(ctx); err != nil {
		return err
	}
	creates := &e.pass.State.Creates
	if !creates.Within(duplicateWindow) {
		*creates = state.Creates{}
	}
	var err error
	switch imp := e.mg.Identity().Import; {
	case e.id != "" && creates.Unanswered == 0:
		return nil
	case e.id != "":
		e.duplicates, err = e.marked(ctx)
		return err
	case imp != nil && !meta.WasDeleted(e.mg):
		err = e.findImport(ctx, imp)
	default:
		err = e.findByMarker(ctx)
	}
	// Such a cloud holds nothing of this object's, so its deletion need not wait.
	if errors.Is(err, neutron.ErrUnsupported) && creates.Unanswered == 0 {
		return status.Rejected(errors.Unwrap(err))
	}
	return err
}

func (e *external[T]) read(ctx context.Context, id string) error {
	owner, err := e.driver.Read(ctx, id)
	if err != nil {
		return fmt.Errorf("cannot read the %s: %w", e.kind.Noun, err)
	}
	e.id, e.owner = id, owner
	if index.ExternalID(e.mg) != id {
		meta.SetExternalName(e.mg, id)
	}
	return nil
}

func (e *external[T]) findByID(ctx context.Context) error {
	named, noun := index.ExternalID(e.mg), e.kind.Noun
	// kubectl replace drops annotations. Without this hint the resource would leak.
	id := cmp.Or(named, e.mg.Identity().ObservedID)
	if id == "" {
		return nil
	}
	if !neutron.IsID(id) {
		return status.Is(v1alpha1.ReasonNotFound,
			"the annotation crossplane.io/external-name must be a Neutron id, not %.64q: correct it, or remove it to create a new %s", named, noun)
	}

	l := e.pass.State
	switch err := e.read(ctx, id); {
	case !errors.Is(err, neutron.ErrNotFound):
		return err
	case named == "":
	case l.ID != id:
		// Creating one would hide a typo, and leak one on each sync from Git.
		return status.Is(v1alpha1.ReasonNotFound,
			"project %s has no %s %s: correct the annotation crossplane.io/external-name, or remove it to create a new %[2]s", e.project(), noun, id)
	case l.TrustGone(e.conn.Session) != nil:
		return fmt.Errorf("%s %w: put the credentials back, or remove the annotation crossplane.io/external-name to leave it behind", noun, l.TrustGone(e.conn.Session))
	}
	return nil
}

// marked returns what this object's creates have made, other than its resource.
func (e *external[T]) marked(ctx context.Context) ([]string, error) {
	markers := slices.Clone(e.pass.State.Creates.Markers)
	if m := e.driver.Marker(); m != "" && e.id == "" && !slices.Contains(markers, m) {
		markers = append(markers, m)
	}
	var ids []string
	for _, m := range markers {
		found, err := e.driver.Find(ctx, Query{ProjectID: e.project(), Marker: m})
		if err != nil {
			return nil, fmt.Errorf("cannot look for the %s of an earlier attempt: %w", e.kind.Noun, err)
		}
		for _, c := range found {
			ids = append(ids, c.ID)
		}
	}
	return slices.DeleteFunc(ids, func(id string) bool { return id == e.id }), nil
}

func (e *external[T]) findByMarker(ctx context.Context) error {
	ids, err := e.marked(ctx)
	if err != nil || len(ids) == 0 {
		return err
	}
	if err := e.read(ctx, ids[0]); err != nil {
		return err
	}
	e.duplicates = ids[1:]
	creates := &e.pass.State.Creates
	for creates.Settled(); creates.Unanswered < len(e.duplicates); {
		creates.Sent(e.driver.Marker())
	}
	e.own(ids[0])
	return nil
}

// own records a resource that this object has created.
func (e *external[T]) own(id string) {
	l := e.pass.State.About(id)
	l.Created = true
	l.SeenBy(e.conn.Session)
	e.driver.Created()
	meta.SetExternalName(e.mg, id)
}

// claimedElsewhere reports whether another object has a resource for its own. To
// observe a predecessor is not to keep it: it is a share or a log that must end.
func (e *external[T]) claimedElsewhere(ctx context.Context, id string) (bool, error) {
	holders, err := e.pass.Claimants(ctx, e.kind.Name, id)
	holders = slices.DeleteFunc(holders, func(o index.Identified) bool { return o.GetUID() == e.mg.GetUID() })
	nearby := slices.ContainsFunc(holders, func(o index.Identified) bool { return o.GetNamespace() == e.mg.GetNamespace() })
	return nearby && id != e.pass.State.Replaced || e.pass.ManagerOf(ctx, holders, id, e.kind.Owner) != nil, err
}

// findImport never leads to a create: what was to be adopted is not made up.
func (e *external[T]) findImport(ctx context.Context, imp *v1alpha1.Import) error {
	noun := e.kind.Noun
	none := status.Is(v1alpha1.ReasonNotFound,
		"no %s of project %s matches spec.forProvider.import, case included: correct it, or remove it to create a new %[1]s", noun, e.project())
	id := strings.ToLower(string(imp.ID))
	if id == "" {
		if e.kind.Unlisted != "" {
			none.Message += ". " + e.kind.Unlisted
		}
		q := Query{ProjectID: e.project(), Name: imp.Name}
		for _, tag := range imp.Tags {
			q.Tags = append(q.Tags, string(tag))
		}
		found, err := e.driver.Find(ctx, q)
		switch {
		case len(q.Tags) > 0 && neutron.Refused(err):
			return status.Is(v1alpha1.ReasonRejected, "cannot search by tag, and this cloud may have no tags: %v: import by id or name", err)
		case err != nil:
			return fmt.Errorf("cannot search for the %s to import: %w", noun, err)
		case len(found) == 0:
			return none
		case len(found) > 1:
			return status.Is(v1alpha1.ReasonNotFound, "spec.forProvider.import matches %d %ss: %s: import one by its id", len(found), noun,
				textfmt.Each(found, func(c Candidate) string { return fmt.Sprintf("%s (%q)", c.ID, c.Name) }))
		}
		id = found[0].ID
	}
	if err := e.read(ctx, id); !errors.Is(err, neutron.ErrNotFound) {
		return err
	}
	return none
}
