package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
)

// orcGroup is the API group of the OpenStack Resource Controller.
const orcGroup = "openstack.k-orc.cloud"

// An orcResource is a SecurityGroup's spec.resource or status.resource.
type orcResource struct {
	Name        string            `json:"name"`
	Description string            `json:"description"`
	ProjectID   string            `json:"projectID"`
	Tags        []string          `json:"tags"`
	Stateful    *bool             `json:"stateful"`
	Rules       []json.RawMessage `json:"rules"`
}

type orcRule struct {
	ID          string `json:"id"`
	Description string `json:"description"`
	Direction   string `json:"direction"`
	Ethertype   string `json:"ethertype"`
	Protocol    string `json:"protocol"`
	Prefix      string `json:"remoteIPPrefix"`
	RemoteGroup string `json:"remoteGroupID"`
	Ports       struct {
		Min int `json:"min"`
		Max int `json:"max"`
	} `json:"portRange"`
}

// addORC reads what ORC has observed, or else what it was asked for.
func (rs *Records) addORC(o *object, data []byte) error {
	var sg struct {
		Spec struct {
			Resource *orcResource `json:"resource"`
			Import   struct {
				ID     string      `json:"id"`
				Filter orcResource `json:"filter"`
			} `json:"import"`
		} `json:"spec"`
		Status struct {
			ID       string       `json:"id"`
			Resource *orcResource `json:"resource"`
		} `json:"status"`
	}
	if err := json.Unmarshal(data, &sg); err != nil {
		return fmt.Errorf("cannot read %s: %w", o, err)
	}
	observed, known := sg.Status.Resource != nil, cmp.Or(sg.Status.Resource, sg.Spec.Resource)
	r := cmp.Or(known, &orcResource{Name: sg.Spec.Import.Filter.Name})
	if known != nil && !observed {
		r.Name = cmp.Or(r.Name, o.Name)
	}
	g := attributes{
		ID: cmp.Or(sg.Status.ID, sg.Spec.Import.ID), Name: r.Name, Description: r.Description, Project: r.ProjectID,
		Tags: r.Tags, Stateful: r.Stateful, DeletesDefaults: observed,
	}.group(o.String(), known == nil)
	if g.ID == "" && g.Name == "" {
		return fmt.Errorf("%s has neither an id nor a name: pass the output of `kubectl get -o yaml`", o)
	}
	asked, err := readORCRules(o, sg.Spec.Resource)
	rules, errObserved := readORCRules(o, known)
	if err = cmp.Or(err, errObserved); err != nil {
		return err
	}
	for _, r := range rules {
		// ORC's status leaves an address group out, so such a rule looks like one for everybody.
		same := func(other recordedRule) bool { return other.read().Meaning == r.read().Meaning }
		if r.fields.RemoteIPPrefix+r.fields.RemoteGroupID == "" && !slices.ContainsFunc(asked, same) {
			g.guess(r, "the source cannot tell any remote from an address group")
		} else {
			g.add(r)
		}
	}
	rs.groups = append(rs.groups, g)
	return nil
}

// readORCRules refuses a field that it does not know, since a rule without its remote or its ports is open to all.
func readORCRules(o *object, from *orcResource) ([]recordedRule, error) {
	var rules []recordedRule
	for i, text := range cmp.Or(from, &orcResource{}).Rules {
		var r orcRule
		origin := fmt.Sprintf("%s, rules[%d]", o, i)
		strict := json.NewDecoder(bytes.NewReader(text))
		strict.DisallowUnknownFields()
		if err := strict.Decode(&r); err != nil {
			return nil, fmt.Errorf("cannot read %s: %w: correct it, or import the group with --cloud and no file", origin, err)
		}
		rules = append(rules, attributes{
			Description: r.Description, Direction: r.Direction, Ethertype: r.Ethertype, Protocol: r.Protocol,
			Min: r.Ports.Min, Max: r.Ports.Max, Prefix: r.Prefix, RemoteGroup: r.RemoteGroup,
		}.rule(origin))
	}
	return rules, nil
}
