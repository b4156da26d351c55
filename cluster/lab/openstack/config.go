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
	APIWorkers     int // zero serves from the main process
}

// apiOnly has a driver that waits for agents, of which there are none.
var apiOnly = backend{Driver: "openvswitch", NetworkType: "vxlan", ServicePlugins: "log,trunk"}

// withOVN needs a worker, since only workers connect to OVN, and the router
// plugin, without which the driver's maintenance fails to start.
var withOVN = backend{Driver: "ovn", NetworkType: "geneve", ServicePlugins: "log,trunk,ovn-router", APIWorkers: 1}

// A config is what the templates see.
type config struct {
	Dir          string
	KeystonePort int
	NeutronPort  int
	Backend      backend
	OVN          OVN
}

func (c config) AuthURL() string    { return "http://" + proc.Loopback(c.KeystonePort) + "/v3" }
func (c config) NetworkURL() string { return "http://" + proc.Loopback(c.NeutronPort) }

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

// command runs a program in Dir, out of reach of the user's own cloud settings,
// proxies and Python path.
func (c config) command(name, path string, args ...string) proc.Command {
	search, env := "/usr/sbin:/usr/bin:/sbin:/bin", []string{"HOME=" + c.Dir, "LC_ALL=C.UTF-8"}
	if c.OVN != "" {
		// Neutron's driver runs ovsdb-client.
		search, env = c.OVN.path("usr/bin")+":"+search, append(env, OVNEnvironment(c.Dir)...)
	}
	return proc.Command{Name: name, Path: path, Args: args, Dir: c.Dir, CleanEnv: true, Env: append(env, "PATH="+search)}
}
