package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

const (
	groupType = "openstack_networking_secgroup_v2"
	ruleType  = "openstack_networking_secgroup_rule_v2"
	// novaType is Nova's view of a group, which has no tags, no egress and few protocols.
	novaType = "openstack_compute_secgroup_v2"
)

// What becomes of the resources beside groups and rules.
const (
	leftAssociation = "is not imported, and its port keeps its groups: to manage that, use attachTo or a PortAttachment"
	leftSharing     = "is not imported: if it shares a group, see RBACPolicy"
)

var otherTypes = map[string]string{
	"openstack_networking_port_secgroup_associate_v2": leftAssociation,
	"openstack_networking_address_group_v2":           "is not imported, and rules name it by id: to manage it, adopt it as an AddressGroup",
	"openstack_networking_rbac_policy_v2":             leftSharing,
}

// A state is a state file, or the output of "show -json".
type state struct {
	Version   int `json:"version"`
	Resources []struct {
		resource

		Module    string `json:"module"`
		Name      string `json:"name"`
		Instances []struct {
			Key        json.RawMessage `json:"index_key"`
			Deposed    string          `json:"deposed"`
			Attributes json.RawMessage `json:"attributes"`
		} `json:"instances"`
	} `json:"resources"`

	Format string `json:"format_version"`
	Values struct {
		Root module `json:"root_module"`
	} `json:"values"`

	Planned   json.RawMessage `json:"planned_values"`
	Encrypted json.RawMessage `json:"encrypted_data"`
}

type module struct {
	Resources []resource `json:"resources"`
	Children  []module   `json:"child_modules"`
}

// A resource is one instance.
type resource struct {
	Address string          `json:"address"`
	Mode    string          `json:"mode"`
	Type    string          `json:"type"`
	Deposed string          `json:"deposed_key"`
	Values  json.RawMessage `json:"values"`
}

// attributes are those of a group and those of a rule.
type attributes struct {
	ID          string `json:"id"`
	Description string `json:"description"`
	Project     string `json:"tenant_id"`
	Region      string `json:"region"`

	Name            string   `json:"name"`
	Stateful        *bool    `json:"stateful"`
	Tags            []string `json:"tags"`
	AllTags         []string `json:"all_tags"`
	DeletesDefaults bool     `json:"delete_default_rules"`

	GroupID      string `json:"security_group_id"`
	Direction    string `json:"direction"`
	Ethertype    string `json:"ethertype"`
	Protocol     string `json:"protocol"`
	Min          int    `json:"port_range_min"`
	Max          int    `json:"port_range_max"`
	Prefix       string `json:"remote_ip_prefix"`
	RemoteGroup  string `json:"remote_group_id"`
	AddressGroup string `json:"remote_address_group_id"`
}

func (a attributes) group(origin string, namedOnly bool) recordedGroup {
	g := recordedGroup{origin: origin, deletesDefaults: a.DeletesDefaults, Group: Group{Region: a.Region, Group: secgroup.Group{
		ID: a.ID, Name: a.Name, Description: a.Description, Tags: slices.Concat(a.Tags, a.AllTags),
		Stateless: a.Stateful != nil && !*a.Stateful, ProjectID: a.Project,
	}}}
	if namedOnly {
		g.NamedOnly = origin
	}
	return g
}

func (a attributes) rule(origin string) recordedRule {
	return recordedRule{origin: origin, description: a.Description, min: a.Min, max: a.Max, groupID: a.GroupID, fields: rule.Fields{
		Direction: a.Direction, Ethertype: a.Ethertype, Protocol: a.Protocol,
		RemoteIPPrefix: a.Prefix, RemoteGroupID: a.RemoteGroup, RemoteAddressGroupID: a.AddressGroup,
	}}
}

// IsState reports whether a file is JSON that OpenTofu or Terraform wrote.
func IsState(data []byte) bool {
	var keys map[string]json.RawMessage
	return json.Unmarshal(data, &keys) == nil &&
		slices.ContainsFunc([]string{"terraform_version", "format_version", "lineage", "encrypted_data"}, func(key string) bool { return keys[key] != nil })
}

// AddState reads an OpenTofu or Terraform state file, or the output of "show -json".
func (rs *Records) AddState(data []byte) error {
	resources, err := readState(data)
	if err != nil {
		return err
	}
	for _, r := range resources {
		var a attributes
		switch {
		case r.Mode != "managed":
		case otherTypes[r.Type] != "":
			rs.notes = append(rs.notes, r.Address+" "+otherTypes[r.Type])
		case r.Type != groupType && r.Type != ruleType && r.Type != novaType:
			if lookalike.MatchString(r.Type) {
				rs.notes = append(rs.notes, r.Address+" "+leftUnknown)
			}
		case r.Deposed != "":
			rs.notes = append(rs.notes, r.Address+" has a deposed object, which is not read: apply to destroy it, and import again")
		case json.Unmarshal(r.Values, &a) != nil || a.ID == "":
			return fmt.Errorf("cannot read the attributes of %s: refresh the state with a current provider", r.Address)
		case r.Type == ruleType:
			rs.rules = append(rs.rules, a.rule(r.Address))
		default:
			rs.groups = append(rs.groups, a.group(r.Address, r.Type == novaType))
		}
	}
	return nil
}

// readState returns the instances of all modules, in order of address.
func readState(data []byte) ([]resource, error) {
	var s state
	switch err := json.Unmarshal(data, &s); {
	case err != nil:
		return nil, fmt.Errorf("cannot read the state: %w", err)
	case s.Encrypted != nil:
		return nil, errors.New("the state is encrypted: pass the output of `tofu show -json`")
	case s.Planned != nil:
		return nil, errors.New("this is a plan and not a state: run `tofu show -json` with no plan file")
	case s.Format == "" && s.Version != 4:
		return nil, fmt.Errorf("the state has version %d, and only 4 is read: pass the output of `tofu show -json`", s.Version)
	}
	out := s.Values.Root.all()
	for _, r := range s.Resources {
		for _, instance := range r.Instances {
			one := r.resource
			one.Address, one.Deposed, one.Values = r.Type+"."+r.Name, instance.Deposed, instance.Attributes
			if r.Module != "" {
				one.Address = r.Module + "." + one.Address
			}
			if instance.Key != nil {
				one.Address += "[" + string(instance.Key) + "]"
			}
			out = append(out, one)
		}
	}
	slices.SortStableFunc(out, func(a, b resource) int { return cmp.Compare(a.Address, b.Address) })
	return out, nil
}

func (m module) all() []resource {
	out := m.Resources
	for _, child := range m.Children {
		out = append(out, child.all()...)
	}
	return out
}
