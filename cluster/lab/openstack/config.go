package openstack

import (
	"bytes"
	"crypto/rand"
	"embed"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"text/template"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
)

//go:embed templates
var templates embed.FS

const (
	region = "RegionOne"
	admin  = "admin"
)

// members each have a project and a user of that name.
var members = []string{"demo", "other"}

// A backend is what would enforce Neutron's rules.
type backend struct {
	Driver         string
	NetworkType    string
	ServicePlugins string
}

// apiOnly has a driver that waits for agents, of which there are none.
var apiOnly = backend{Driver: "openvswitch", NetworkType: "vxlan", ServicePlugins: "log,trunk"}

// withOVN needs the router plugin, without which the driver's maintenance fails to start.
var withOVN = backend{Driver: "ovn", NetworkType: "geneve", ServicePlugins: "log,trunk,ovn-router"}

// A config is what the templates see.
type config struct {
	Dir          string
	KeystonePort int
	NeutronPort  int
	// These are for Nova, and what it needs.
	NovaPort, PlacementPort, ImagePort int
	Backend                            backend
	Root                               Root
	OVN                                bool
}

func (c config) AuthURL() string    { return "http://" + proc.Loopback(c.KeystonePort) + "/v3" }
func (c config) NetworkURL() string { return "http://" + proc.Loopback(c.NeutronPort) }

func (c config) ComputeURL() string   { return "http://" + proc.Loopback(c.NovaPort) + "/v2.1" }
func (c config) PlacementURL() string { return "http://" + proc.Loopback(c.PlacementPort) }
func (c config) ImageURL() string     { return "http://" + proc.Loopback(c.ImagePort) }

// Host is where Nova puts its servers.
func (c config) Host() string {
	if c.OVN {
		return Chassis
	}
	return "nova"
}

func (config) Northbound() string { return northbound }
func (config) Southbound() string { return southbound }

func (config) Region() string              { return region }
func (config) Accounts() []string          { return append([]string{admin}, members...) }
func (config) Password(user string) string { return user + "-password" }

// Database names the socket relative to Dir, where every process runs, because
// the path of a Unix socket may have only 108 bytes.
func (config) Database(name string) string {
	return "mysql+pymysql://root@localhost/" + name + "?unix_socket=" + dataDir + "/" + socketName
}

func (c config) path(name ...string) string { return filepath.Join(c.Dir, filepath.Join(name...)) }

// write puts every template, and fresh keys for Keystone, in Dir.
func (c config) write() error {
	set, err := template.ParseFS(templates, "templates/*")
	if err != nil {
		return err
	}
	files := map[string][]byte{}
	for _, t := range set.Templates() {
		var text bytes.Buffer
		if err := t.Execute(&text, c); err != nil {
			return err
		}
		files[t.Name()] = text.Bytes()
	}
	for _, name := range []string{"fernet-keys/0", "fernet-keys/1", "credential-keys/0", "credential-keys/1"} {
		key := make([]byte, 32)
		rand.Read(key)
		files[name] = base64.URLEncoding.AppendEncode(nil, key)
	}
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(c.path(name)), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(c.path(name), content, 0o600); err != nil {
			return fmt.Errorf("cannot write %s: %w", name, err)
		}
	}
	return nil
}

// command runs one of the root's programs in Dir, out of reach of the user's own cloud settings,
// proxies and Python path. Neutron's OVN driver looks for ovsdb-client.
func (c config) command(name, program string, args ...string) proc.Command {
	env := append(OVNEnvironment(c.Dir), "HOME="+c.Dir, "LC_ALL=C.UTF-8", "PATH="+c.Root.Program("")+":/usr/bin:/bin")
	return proc.Command{Name: name, Path: c.Root.Program(program), Args: args, Dir: c.Dir, CleanEnv: true, Env: env}
}

// python runs the function main of a module.
func (c config) python(name, module string, args ...string) proc.Command {
	return c.command(name, "python", append([]string{"-c", "from " + module + " import main; main()"}, args...)...)
}
