//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
)

const tofuProvider = "terraform-provider-openstack/openstack"

// runTofu applies with OpenTofu's defaults. Its idle poll is a plan, which must be empty.
func runTofu(tr *trial) {
	if *tofuPath == "" || *pluginDir == "" {
		tr.t.Fatal("-tofu and -tofu-plugins must be set, as they are under make bench")
	}
	dir := tr.t.TempDir()
	config, err := json.Marshal(tofuConfig(tr))
	tr.must(err)
	tr.must(os.WriteFile(filepath.Join(dir, "main.tf.json"), config, 0o600))
	// An override needs no `tofu init`, and so no registry.
	rc := fmt.Appendf(nil, "provider_installation {\n  dev_overrides {\n    %q = %q\n  }\n}\n", tofuProvider, *pluginDir)
	tr.must(os.WriteFile(filepath.Join(dir, "tofurc"), rc, 0o600))

	procs := proc.NewGroup(tr.t.ArtifactDir())
	defer procs.Stop()
	run := func(args ...string) {
		p, err := procs.Start(proc.Command{
			Name: "tofu", Path: *tofuPath, Args: append(args, "-input=false", "-no-color"), Dir: dir, CleanEnv: true,
			Env: []string{"HOME=" + dir, "TF_CLI_CONFIG_FILE=" + filepath.Join(dir, "tofurc"), "CHECKPOINT_DISABLE=1"},
		})
		tr.must(err)
		for !p.Exited() {
			tr.result.peakMB = max(tr.result.peakMB, peakMB(p.PID()))
			select {
			case <-p.Done():
			case <-time.After(250 * time.Millisecond):
			}
		}
		tr.must(p.Wait())
	}
	tr.result.timing = tr.time(func() { run("apply", "-auto-approve") })
	tr.result.write = tr.count()
	run("plan", "-detailed-exitcode")
	tr.result.idle = new(tr.count())
}

func tofuConfig(tr *trial) object {
	groups, rules := object{}, object{}
	for _, g := range tr.want {
		groups[g.name] = object{"name": g.name, "delete_default_rules": true}
		for i, r := range g.rules("${openstack_networking_secgroup_v2." + g.name + ".id}") {
			rules[fmt.Sprint(g.name, "-", i)] = object{
				"security_group_id": r.GroupID, "direction": r.Direction, "ethertype": r.Ethertype, "protocol": r.Protocol,
				"port_range_min": r.PortMin, "port_range_max": r.PortMax, "remote_ip_prefix": r.RemoteIPPrefix,
			}
		}
	}
	c := tr.cloud()
	return object{
		"terraform": object{"required_providers": object{"openstack": object{"source": tofuProvider}}},
		"provider": object{"openstack": object{
			"auth_url": c.Auth.URL, "user_name": c.Auth.Username, "password": c.Auth.Password, "user_domain_name": c.Auth.UserDomain,
			"tenant_name": c.Auth.ProjectName, "project_domain_name": c.Auth.ProjectDomain, "region": c.Region,
			"endpoint_overrides": object{"network": c.NetworkEndpoint + "/v2.0/"},
		}},
		"resource": object{"openstack_networking_secgroup_v2": groups, "openstack_networking_secgroup_rule_v2": rules},
	}
}
