package v1alpha1_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestPortAttachment(t *testing.T) {
	const target = `name: web, groupRefs: [{name: web}], portTags: [web]`
	manyIDs := func(n int) string { return "[" + strings.Repeat(someID+",", n) + "]" }
	targets := map[string]verdict{
		"Least":          {},
		"Everything":     {change: `groupIDs: ` + manyIDs(16) + `, portIDs: ` + manyIDs(256) + `, serverIDs: ` + manyIDs(256)},
		"NoGroups":       {`groupRefs: null`, "", "a target needs groups"},
		"NoPorts":        {`portTags: null`, "", "a target needs ports"},
		"GroupRefsEmpty": {`groupRefs: []`, "groupRefs", "an empty list selects nothing"},
		"GroupIDsEmpty":  {`groupIDs: []`, "groupIDs", "an empty list selects nothing"},
		"PortIDsEmpty":   {`portIDs: []`, "portIDs", "an empty list selects nothing"},
		"ServerIDsEmpty": {`serverIDs: []`, "serverIDs", "an empty list selects nothing"},
		"TagsEmpty":      {`portTags: []`, "portTags", "an empty list selects nothing"},
		"TagEmpty":       {`portTags: [""]`, "portTags[0]", "at least 1"},
		"GroupByName":    {`groupIDs: [web]`, "groupIDs[0]", "a UUID"},
		"PortByName":     {`portIDs: [eth0]`, "portIDs[0]", "a UUID"},
		"ServerByName":   {`serverIDs: [web-1]`, "serverIDs[0]", "a UUID"},
		"TooManyPorts":   {`portIDs: ` + manyIDs(257), "portIDs", "at most 256"},
	}
	wholes := map[string]verdict{
		"NoTargets":         {},
		"Exclusive":         {change: `mode: Exclusive`},
		"UnknownMode":       {`mode: Replace`, "mode", `"Additive", "ReplaceDefault", "Exclusive"`},
		"TargetsShareAName": {`targets: [{` + target + `}, {` + target + `}]`, "targets[1]", "Duplicate"},
	}
	edits := map[string]verdict{
		"Mode":           {change: `"mode": "Exclusive"`},
		"ProjectChanged": {`"projectID": "b"`, "projectID", "cannot change"},
		"ProjectRemoved": {`"projectID": null`, "projectID", "cannot change"},
	}
	onEachServer(t, func(t *testing.T, c client.Client) {
		t.Helper()
		for name, v := range targets {
			t.Run(name, func(t *testing.T) {
				o := object("PortAttachment", tree{"forProvider": tree{"targets": []tree{changed(t, "{"+target+"}", v.change)}}})
				v.check(t, "spec.forProvider.targets[0]", try(t, c, o))
			})
		}
		for name, v := range wholes {
			t.Run(name, func(t *testing.T) {
				v.check(t, "spec.forProvider", try(t, c, object("PortAttachment", tree{"forProvider": changed(t, "{}", v.change)})))
			})
		}
		saved := object("PortAttachment", tree{"forProvider": tree{"projectID": "a"}})
		saved.SetName("")
		saved.SetGenerateName("saved-")
		if err := c.Create(t.Context(), saved); err != nil {
			t.Fatal(err)
		}
		for name, v := range edits {
			t.Run(name, func(t *testing.T) {
				patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"forProvider": {%s}}}`, v.change))
				v.check(t, "spec.forProvider", causes(t, c.Patch(t.Context(), saved.DeepCopy(), patch, client.DryRunAll)))
			})
		}
	})
}
