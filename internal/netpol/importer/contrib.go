package importer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// contribGroup matches contrib's API groups, of either scope.
var contribGroup = regexp.MustCompile(`^(networking|compute)\.openstack\.(?:m\.)?crossplane\.io$`)

var otherKinds = map[string]string{"PortSecgroupAssociateV2": leftAssociation, "RbacPolicyV2": leftSharing}

// specFields are those of each kind's forProvider and initProvider.
var specFields = map[string][]string{
	"SecgroupV2": {"deleteDefaultRules", "description", "name", "region", "stateful", "tags", "tenantId"},
	"SecgroupRuleV2": {
		"description", "direction", "ethertype", "portRangeMax", "portRangeMin", "protocol", "region", "remoteAddressGroupId", "remoteGroupId",
		"remoteIpPrefix", "securityGroupId", "securityGroupIdRef", "securityGroupIdSelector", "tenantId",
	},
}

// An object is any, with the fields of a SecgroupV2 or a SecgroupRuleV2.
type object struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	// Heat is set in a Heat template.
	Heat json.RawMessage `json:"heat_template_version"`

	Spec struct {
		InitProvider json.RawMessage `json:"initProvider"`
		ForProvider  json.RawMessage `json:"forProvider"`
	} `json:"spec"`
	Status struct {
		AtProvider json.RawMessage `json:"atProvider"`
	} `json:"status"`
}

// parameters are attributes in contrib's spelling.
type parameters struct {
	ID          string `json:"id"`
	Description string `json:"description"`
	Project     string `json:"tenantId"`
	Region      string `json:"region"`

	Name            string   `json:"name"`
	Stateful        *bool    `json:"stateful"`
	Tags            []string `json:"tags"`
	AllTags         []string `json:"allTags"`
	DeletesDefaults bool     `json:"deleteDefaultRules"`

	GroupID      string `json:"securityGroupId"`
	Direction    string `json:"direction"`
	Ethertype    string `json:"ethertype"`
	Protocol     string `json:"protocol"`
	Min          int    `json:"portRangeMin"`
	Max          int    `json:"portRangeMax"`
	Prefix       string `json:"remoteIpPrefix"`
	RemoteGroup  string `json:"remoteGroupId"`
	AddressGroup string `json:"remoteAddressGroupId"`
}

// references are how a rule may name its group.
type references struct {
	Ref *struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"securityGroupIdRef"`
	Selector *struct {
		MatchLabels        labels.Set `json:"matchLabels"`
		MatchControllerRef bool       `json:"matchControllerRef"`
		Namespace          string     `json:"namespace"`
	} `json:"securityGroupIdSelector"`
}

// AddObject reads the JSON of an object of crossplane-contrib/provider-openstack or of ORC. It
// passes over kinds that have no bearing on security groups, and notes the rest.
func (rs *Records) AddObject(data []byte) error {
	o := &object{}
	err := json.Unmarshal(data, o)
	group := o.GroupVersionKind().Group
	switch contrib := contribGroup.MatchString(group); {
	case o.Heat != nil:
		rs.notes = append(rs.notes, "a Heat template is not read, since only its stack knows its parameters and ids: import the stack's groups with --cloud and --group, and no file")
	case group == orcGroup && o.Kind == "SecurityGroup":
		return rs.addORC(o, data)
	case contrib && otherKinds[o.Kind] != "":
		rs.notes = append(rs.notes, o.String()+" "+otherKinds[o.Kind])
	case contrib && specFields[o.Kind] != nil:
		return rs.addContrib(o, err)
	case lookalike.MatchString(o.Kind):
		rs.notes = append(rs.notes, fmt.Sprintf("%s of %q %s", o, o.APIVersion, leftUnknown))
	}
	return nil
}

// addContrib takes the error of decoding the object.
func (rs *Records) addContrib(o *object, err error) error {
	nova := strings.HasPrefix(o.APIVersion, "compute.")
	var p parameters
	var refs references
	if err = cmp.Or(err, o.decode(&p), o.decode(&refs)); err == nil && !nova {
		err = o.checkFields(p.ID)
	}
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", o, err)
	}
	if o.Kind == "SecgroupRuleV2" {
		r := attributes(p).rule(o.String())
		r.refersTo = func(g *object) bool { return refs.match(o, g) }
		rs.rules = append(rs.rules, r)
		return nil
	}
	g := attributes(p).group(o.String(), nova)
	if g.ID, g.object = cmp.Or(meta.GetExternalName(o), g.ID), o; g.ID == "" && g.Name == "" {
		return fmt.Errorf("%s has neither an id nor a name: pass the output of `kubectl get -o yaml`", o)
	}
	rs.groups = append(rs.groups, g)
	return nil
}

func (o *object) String() string { return o.Kind + " " + path.Join(o.Namespace, o.Name) }

// decode reads what was observed over what was asked for: contrib refuses most edits,
// so a spec may never have reached Neutron.
func (o *object) decode(into any) error {
	for _, part := range []json.RawMessage{o.Spec.InitProvider, o.Spec.ForProvider, o.Status.AtProvider} {
		if part == nil {
			continue
		}
		if err := json.Unmarshal(part, into); err != nil {
			return err
		}
	}
	return nil
}

// checkFields refuses a field that it does not know, since a rule without its remote or
// its ports is open to all. With an observed id, the status has told what Neutron has.
func (o *object) checkFields(observedID string) error {
	for _, part := range []json.RawMessage{o.Spec.InitProvider, o.Spec.ForProvider} {
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(part, &fields) // decode reports a part that is no object.
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if observedID == "" && !slices.Contains(specFields[o.Kind], name) {
				return fmt.Errorf("unknown field %.80q: write one of %s", name, strings.Join(specFields[o.Kind], ", "))
			}
		}
	}
	return nil
}

func (r references) match(from, g *object) bool {
	if g.GroupVersionKind().Group != from.GroupVersionKind().Group {
		return false
	}
	if r.Ref != nil {
		return g.Name == r.Ref.Name && g.Namespace == cmp.Or(r.Ref.Namespace, from.Namespace)
	}
	s := r.Selector
	return s != nil && g.Namespace == cmp.Or(s.Namespace, from.Namespace) &&
		s.MatchLabels.AsSelectorPreValidated().Matches(labels.Set(g.Labels)) && (!s.MatchControllerRef || meta.HaveSameController(from, g))
}
