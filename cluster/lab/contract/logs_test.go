//nolint:thelper // The functions of the suite are tests, and a failure should name their lines.
package contract

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
)

func testLogs(t *testing.T, f fixture) {
	ctx, web, noLog := t.Context(), f.group(t, "web"), refusal{status: 404, kind: "LogResourceNotFound"}
	sent := raw.Log{ProjectID: f.ProjectID, Name: "web", Description: "Ours", ResourceID: web.ID}
	log := must(f.admin.CreateLog(ctx, sent))(t)
	want := sent
	want.ID, want.ResourceType, want.Event, want.Enabled = log.ID, raw.TypeGroup, "ALL", new(true)
	same(t, "a new log", want, must(f.admin.GetLog(ctx, log.ID))(t))

	twin := must(f.admin.CreateLog(ctx, sent))(t)
	twin = must(f.admin.UpdateLog(ctx, twin.ID, raw.Log{Name: "off", Description: "Disabled", Enabled: new(false)}))(t)
	for _, query := range []url.Values{{"name": {"off"}}, {"description": {"Disabled"}}} {
		query.Set("project_id", f.ProjectID)
		same(t, query.Encode(), []raw.Log{twin}, must(f.admin.ListLogs(ctx, query))(t))
	}
	refused(t, "change the event", badRequest, errOf(f.admin.UpdateLog(ctx, log.ID, raw.Log{Event: "DROP"})))
	refused(t, "an event in lower case", badRequest, errOf(f.admin.CreateLog(ctx, raw.Log{ResourceID: web.ID, Event: "drop"})))
	refused(t, "a missing group", refusal{404, "ResourceNotFound", missingID}, errOf(f.admin.CreateLog(ctx, raw.Log{ResourceID: missingID})))

	refused(t, "a member creates", notAllowed, errOf(f.CreateLog(ctx, sent)))
	refused(t, "a member reads", noResource, errOf(f.GetLog(ctx, log.ID)))
	refused(t, "a member reads a missing one", noLog, errOf(f.GetLog(ctx, missingID)))
	refused(t, "a member updates", noResource, errOf(f.UpdateLog(ctx, log.ID, raw.Log{Name: "mine"})))
	refused(t, "a member deletes", noResource, f.DeleteLog(ctx, log.ID))
	same(t, "a member's list", nil, must(f.ListLogs(ctx, nil))(t))

	refused(t, "a list of an extension that is off", noResource, f.Neutron(ctx, http.MethodGet, "/qos/policies", nil, nil))

	check(t, f.DeleteGroup(ctx, web.ID))
	refused(t, "an enabled log of a deleted group", noLog, errOf(f.admin.GetLog(ctx, log.ID)))
	same(t, "a disabled one", twin, must(f.admin.GetLog(ctx, twin.ID))(t))
	check(t, f.admin.DeleteLog(ctx, twin.ID))
	refused(t, "delete twice", noLog, f.admin.DeleteLog(ctx, twin.ID))
}
