package controller_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
)

// What the fixtures say for values that a test cannot choose.
const (
	storedNamespace    = "old-tenant"
	storedProject      = "0ddba11c0ffee0ddba11c0ffee0ddba1"
	storedAdmin        = "ad0111c0ffeead0111c0ffeead0111c0"
	storedInstallation = "1257a11a-7100-4000-8000-000000000000"
	storedTime         = "2026-12-25T12:00:00Z"
)

// storedCollections are Neutron's, with the key of one resource. Later ones refer to earlier ones.
var storedCollections = []struct{ path, key string }{
	{"address-groups", "address_group"},
	{"security-groups", "security_group"},
	{"security-group-rules", "security_group_rule"},
	{"ports", "port"},
	{"rbac-policies", "rbac_policy"},
	{"log/logs", "log"},
}

// A storedWorld is a fixture, put into a rig whose provider has yet to start.
type storedWorld struct {
	*rig.Rig

	t *testing.T
	// local has pairs: a value of the fixture's, and the rig's.
	local []string
	// labels has the fixture's name for each Neutron id.
	labels map[string]string
	// managed and deleted have KIND/NAME.
	managed, deleted []string
}

func readStored(t *testing.T, dir, file string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, file))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func decodeStored[T any](t *testing.T, text string) (out T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &out); err != nil {
		t.Fatal(err)
	}
	return out
}

func encodeStored[T any](t *testing.T, value T) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// restoreStored makes a text unreadable in each object or resource that malformed has.
func restoreStored(t *testing.T, dir string, malformed map[string]string) *storedWorld {
	t.Helper()
	r := rig.New(t, rig.Stopped())
	r.SetSecret("admin", map[string][]byte{"clouds.yaml": r.AdminCloud.Via(r.Via()).YAML("admin")})
	r.SetSecret("catalog", map[string][]byte{"clouds.yaml": r.Project.Cloud.YAML("catalog")})
	crd := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}}
	r.Must(r.Kube.Get(t.Context(), client.ObjectKey{Name: "securitygroups." + v1alpha1.Group}, crd))
	w := &storedWorld{Rig: r, t: t, labels: map[string]string{}, local: []string{
		storedNamespace, r.Namespace, storedProject, r.Project.ProjectID, storedAdmin, r.Admin.ProjectID,
		storedInstallation, string(crd.UID), storedTime, time.Now().UTC().Format(time.RFC3339),
	}}
	garble := func(name, text string) string {
		if word, ok := malformed[name]; ok {
			return strings.Replace(text, word, regexp.MustCompile(`[^"]+`).ReplaceAllString(word, "unknown"), 1)
		}
		return text
	}

	docs, objects := strings.Split(readStored(t, dir, "objects.yaml"), "\n---\n"), []metav1.PartialObjectMetadata{}
	for _, doc := range docs {
		o := decodeStored[metav1.PartialObjectMetadata](t, doc)
		// The digest in a shortened marker covers the namespace.
		digest := func(namespace string) string {
			return fmt.Sprintf("~%.6x", sha256.Sum256([]byte(namespace+"/"+o.Name)))
		}
		objects, w.local = append(objects, o), append(w.local, digest(storedNamespace), digest(r.Namespace))
	}
	afterUIDs := w.fillNeutron(decodeStored[map[string]map[string]raw.Object](t, readStored(t, dir, "neutron.yaml")), garble)
	for i, o := range objects {
		name := o.Kind + "/" + o.Name
		text := garble(name, docs[i])
		apply := func() { r.Apply(w.localize(regexp.MustCompile(`\n  uid: .*`).ReplaceAllString(text, ""))) }
		if apply(); o.UID != "" {
			w.local = append(w.local, string(o.UID), string(w.handle(name).Get().GetUID()))
			apply()
		}
		if !strings.HasSuffix(o.Kind, v1alpha1.ProviderConfigKind) {
			w.managed = append(w.managed, name)
		}
	}
	for _, finish := range afterUIDs {
		finish()
	}
	return w
}

// fillNeutron returns the steps that must wait until objects have their UIDs.
func (w *storedWorld) fillNeutron(all map[string]map[string]raw.Object, garble func(name, text string) string) (later []func()) {
	ctx := w.t.Context()
	network, err := w.Project.CreateNetwork(ctx, "stored")
	w.Must(err)
	for _, c := range storedCollections {
		login := w.Project.Client
		if c.key == "log" {
			login = w.Admin
		}
		for label, stored := range all[c.path] {
			local := func() raw.Object {
				return decodeStored[raw.Object](w.t, w.localize(garble(label, encodeStored(w.t, stored))))
			}
			body := local()
			if delete(body, "id"); c.key == "port" {
				body["network_id"] = network.ID
			}
			var reply map[string]struct {
				ID    string     `json:"id"`
				Rules []raw.Rule `json:"security_group_rules"`
			}
			w.Must(login.Neutron(ctx, http.MethodPost, "/"+c.path, raw.Object{c.key: body}, &reply))
			for _, byDefault := range reply[c.key].Rules {
				w.Must(login.DeleteRule(ctx, byDefault.ID))
			}
			// The state annotation has only the start of a rule's id.
			was, id := fmt.Sprint(stored["id"]), reply[c.key].ID
			w.labels[id], w.local = label, append(w.local, was, id, was[:13], id[:13])
			later = append(later, func() {
				if text := local()["description"]; text != body["description"] {
					w.Must(login.Neutron(ctx, http.MethodPut, "/"+c.path+"/"+id, raw.Object{c.key: raw.Object{"description": text}}, nil))
				}
			})
		}
	}
	return later
}

func (w *storedWorld) localize(text string) string {
	return strings.NewReplacer(w.local...).Replace(text)
}

func (w *storedWorld) handle(name string) *rig.Object {
	return w.Object(path.Dir(name), path.Base(name))
}

func (w *storedWorld) annotations() map[string]map[string]string {
	all := map[string]map[string]string{}
	for _, name := range w.managed {
		all[name] = w.handle(name).Get().GetAnnotations()
	}
	return all
}

// A storedResource is what a probe can see of any resource in Neutron.
type storedResource struct {
	ID, Name, Description string
	Groups                []string `json:"security_groups"`
	RulesGroup            string   `json:"security_group_id"`

	collection string
}

func (w *storedWorld) inNeutron() map[string]storedResource {
	all := map[string]storedResource{}
	for _, c := range storedCollections {
		var reply map[string]json.RawMessage
		w.Must(w.Admin.Neutron(w.t.Context(), http.MethodGet, "/"+c.path+"?project_id="+w.Project.ProjectID, nil, &reply))
		var found []storedResource
		w.Must(json.Unmarshal(reply[strings.ReplaceAll(path.Base(c.path), "-", "_")], &found))
		for _, r := range found {
			for i, id := range r.Groups {
				r.Groups[i] = w.labels[id]
			}
			slices.Sort(r.Groups)
			r.collection = c.path
			all[r.ID] = r
		}
	}
	return all
}

// outcome runs the provider until it rests. It returns a line for each change in
// Neutron, and for each object that is not in place.
func (w *storedWorld) outcome() (lines []string) {
	before := w.inNeutron()
	w.Start()
	for _, name := range w.deleted {
		w.handle(name).AwaitGone()
	}
	w.AwaitQuiet()

	for _, name := range slices.DeleteFunc(slices.Clone(w.managed), func(name string) bool { return slices.Contains(w.deleted, name) }) {
		if o := w.handle(name); o.Check(rig.Settled) != nil {
			w.t.Log(o.Check(rig.Settled))
			mg, ready := o.Get(), "not Ready"
			if mg.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue {
				ready = "Ready"
			}
			lines = append(lines, fmt.Sprintf("%s is %s, %s", name, ready, mg.GetCondition(v1alpha1.TypeSubResourcesReady).Reason))
		}
	}
	after := w.inNeutron()
	for id := range maps.Keys(before) {
		if _, ok := after[id]; !ok {
			lines = append(lines, w.labels[id]+" is gone")
		}
	}
	for id, now := range after {
		switch was, ok := before[id]; {
		case !ok:
			lines = append(lines, strings.TrimSpace(now.collection+" has a new "+now.Name+w.labels[now.RulesGroup]))
		case now.Description != was.Description:
			lines = append(lines, strings.TrimSpace(w.labels[id]+" has description: "+now.Description))
		case !slices.Equal(now.Groups, was.Groups):
			lines = append(lines, strings.TrimSpace(w.labels[id]+" has security_groups: "+strings.Join(now.Groups, " ")))
		}
	}
	return lines
}
