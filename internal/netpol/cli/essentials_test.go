package cli

import (
	"strings"
	"testing"
)

func TestEssentialsAreShown(t *testing.T) {
	const onSubnets = "DHCP servers and resolvers of its ports' subnets"
	path := planFile(t, storeSpec)
	additive := planFile(t, "attachmentMode: Additive, "+storeSpec)
	denied := planFile(t, storeTiers+"flows: [{name: quiet, action: Deny, from: [db], to: [anywhere], services: [dns]}]")
	for name, c := range map[string]struct {
		args        string
		code        int
		want, never string
	}{
		"a rule":                 {args: "render " + path, want: "169.254.169.254/32 (essential Metadata)"},
		"the rules of subnets":   {args: "render " + path, want: onSubnets},
		"none beside default":    {args: "render " + additive, want: "Total: 2 groups, 2 rules", never: "essential"},
		"a box":                  {args: "graph -o dot " + path, want: `db\nmay use DHCP, Metadata, DNS`},
		"a box with none":        {args: "graph -o dot " + additive, want: `label="db"`},
		"an answer":              {args: "explain --from db --to metadata --service http --family IPv4 " + path, want: "essential Metadata allows it (" + path},
		"a resolver, perhaps":    {args: "explain --from db --to 192.0.2.53 --service dns " + path, code: 1, want: "Doubt: The essentials of tier db let it out to the resolvers"},
		"a resolver, denied":     {args: "explain --from db --to 192.0.2.53 --service dns " + denied, code: 1, want: `flow "quiet" denies it`, never: "Doubt"},
		"another service":        {args: "explain --from db --to 192.0.2.53 --service ssh " + path, code: 1, want: "no flow allows it", never: "Doubt"},
		"a list":                 {args: "explain --from db " + path, want: "broadcast udp/67 IPv4 essential DHCP passes"},
		"a list's note":          {args: "explain --from db " + path, want: onSubnets},
		"a list of what gets in": {args: "explain --to db " + path, want: "tier web", never: "ssential"},
		"a change of mode":       {args: "plan " + additive + " " + path, code: 1, want: onSubnets},
		"a change back":          {args: "plan " + path + " " + additive, code: 1, want: "Tier db loses its rules for the " + onSubnets},
	} {
		t.Run(name, func(t *testing.T) {
			got := shell{}.run(t, strings.Fields(c.args)...)
			if got.wantSaid(t, c.code, c.want); c.never != "" {
				got.wantUnsaid(t, c.never)
			}
		})
	}
}
