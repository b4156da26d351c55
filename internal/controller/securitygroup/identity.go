package securitygroup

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
	"github.com/provider-neutron/provider-neutron/internal/controller/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/ledger"
	"github.com/provider-neutron/provider-neutron/internal/controller/ruleset"
	"github.com/provider-neutron/provider-neutron/internal/controller/status"
	"github.com/provider-neutron/provider-neutron/internal/neutron"
	"github.com/provider-neutron/provider-neutron/internal/plan"
)

// strayWindow is how long to look out for the group of an unanswered create.
const strayWindow = time.Hour

// marker is a new group's whole description, until its id is saved. Neutron
// takes no id or tag in a create, and names are not unique.
func marker(sg *group) string { return fmt.Sprintf("[xp:creating %s]", sg.UID) }

// find sets e.group to the object's group, if it has one, and e.strays.
func (e *external) find(ctx context.Context, sg *group) error {
	if err := e.findByID(ctx, sg); err != nil {
		return err
	}
	creates := &e.pass.Ledger.Creates
	if !creates.Within(strayWindow) {
		*creates = ledger.Creates{}
	}
	var err error
	switch imp := sg.Spec.ForProvider.Import; {
	case e.group != nil && creates.Unanswered == 0:
		return nil
	case e.group != nil:
		e.strays, err = e.marked(ctx, sg)
		e.strays = slices.DeleteFunc(e.strays, func(g *neutron.Group) bool { return g.ID == e.group.ID })
		return err
	case imp != nil && !meta.WasDeleted(sg):
		return e.findImport(ctx, sg, imp)
	}
	return e.findByMarker(ctx, sg)
}

func (e *external) findByID(ctx context.Context, sg *group) error {
	named := index.GroupID(sg)
	// kubectl replace drops annotations. Without this hint the group would leak.
	id := cmp.Or(named, sg.Status.AtProvider.ID)
	if id == "" {
		return nil
	}
	if !neutron.IsID(id) {
		return status.Is(v1alpha1.ReasonNotFound,
			"the annotation crossplane.io/external-name must be a Neutron id, not %.64q: remove it to create a group, or adopt one by name with spec.forProvider.import", named)
	}

	g, err := e.pass.Read(ctx, id)
	l := e.pass.Ledger
	switch {
	case err == nil:
		e.group = g
		meta.SetExternalName(sg, cmp.Or(meta.GetExternalName(sg), id))
	case !errors.Is(err, neutron.ErrNotFound):
		return fmt.Errorf("cannot read the group: %w", err)
	case named == "":
	case l.GroupID != id:
		// Creating a group would hide a typo, and leak one on each sync from Git.
		return status.Is(v1alpha1.ReasonNotFound,
			"project %s has no group %s: correct the annotation crossplane.io/external-name, or remove it to create a group", ruleset.ProjectOf(sg, e.conn), id)
	case l.TrustGone(e.conn.Session) != nil:
		return fmt.Errorf("%w: put the credentials back, or remove the annotation crossplane.io/external-name to leave that group behind", l.TrustGone(e.conn.Session))
	}
	return nil
}

func (e *external) marked(ctx context.Context, sg *group) ([]*neutron.Group, error) {
	groups, err := e.conn.ListGroups(ctx, neutron.GroupFilter{ProjectID: ruleset.ProjectOf(sg, e.conn), Description: marker(sg)})
	if err != nil {
		return nil, fmt.Errorf("cannot look for a group left by an earlier attempt: %w", err)
	}
	return groups, nil
}

func (e *external) findByMarker(ctx context.Context, sg *group) error {
	groups, err := e.marked(ctx, sg)
	if err != nil || len(groups) == 0 {
		return err
	}
	creates := &e.pass.Ledger.Creates
	for creates.Settled(); creates.Unanswered < len(groups)-1; {
		creates.Sent(time.Now())
	}
	e.strays = groups[1:]
	e.own(sg, groups[0])
	return e.reread(ctx, groups[0].ID)
}

// own records a group that the provider has just created, so that all of its
// rules are Neutron's defaults.
func (e *external) own(sg *group, g *neutron.Group) {
	l := e.pass.Ledger.About(g.ID)
	l.Created = true
	e.claim(sg)
	l.SeenBy(e.conn.Session)
	for _, r := range g.Rules {
		if _, m := plan.SplitDescription(r.Description); m == "" {
			l.Defaults.Add(r.ID)
		}
	}
	l.Write(sg)
	meta.SetExternalName(sg, g.ID)
}

func (e *external) reread(ctx context.Context, id string) (err error) {
	if e.group, err = e.pass.Read(ctx, id); err != nil {
		return fmt.Errorf("cannot read the group: %w", err)
	}
	return nil
}

// findImport never leads to a create: a group that was to be adopted is not made up.
func (e *external) findImport(ctx context.Context, sg *group, imp *v1alpha1.Import) error {
	project := ruleset.ProjectOf(sg, e.conn)
	none := status.Is(v1alpha1.ReasonNotFound,
		"no group of project %s matches spec.forProvider.import, in which case matters: correct it, or remove it to create a group", project)
	id := strings.ToLower(string(imp.ID))
	if id == "" {
		groups, err := e.conn.ListGroups(ctx, neutron.GroupFilter{ProjectID: project, Name: imp.Name, Tags: texts(imp.Tags)})
		switch {
		case err != nil && len(imp.Tags) > 0 && neutron.Refused(err):
			return status.Is(v1alpha1.ReasonRejected, "cannot find groups by tag, and this cloud may have no tags: %v: import by id or name", err)
		case err != nil:
			return fmt.Errorf("cannot list the groups to import: %w", err)
		case len(groups) == 0:
			return none
		case len(groups) > 1:
			return ambiguous(groups)
		}
		id = groups[0].ID
	}
	err := e.reread(ctx, id)
	if errors.Is(err, neutron.ErrNotFound) {
		return none
	}
	if err == nil {
		meta.SetExternalName(sg, id)
	}
	return err
}

func ambiguous(groups []*neutron.Group) error {
	candidates := make([]string, len(groups))
	for i, g := range groups {
		candidates[i] = fmt.Sprintf("%s (%q)", g.ID, g.Name)
	}
	return status.Is(v1alpha1.ReasonNotFound, "spec.forProvider.import matches %d groups: %s: import one by its id", len(groups), plan.Summarize(candidates))
}
