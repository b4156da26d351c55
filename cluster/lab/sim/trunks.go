package sim

import (
	"encoding/json"
	"slices"
)

type trunk struct {
	record

	PortID   string    `json:"port_id"`
	Subports []subport `json:"sub_ports"` // replaced, never changed in place
}

type subport struct {
	PortID           string `json:"port_id"`
	SegmentationType string `json:"segmentation_type"`
	SegmentationID   int    `json:"segmentation_id"`
}

type trunkDetails struct {
	TrunkID  string    `json:"trunk_id"`
	Subports []subport `json:"sub_ports"`
}

func (c *Cloud) findTrunk(r *call) (*trunk, error) {
	t := c.trunks[r.PathValue("id")]
	if t == nil || !r.caller.sees(t.ProjectID) {
		return nil, notFound("TrunkNotFound", "Trunk %s could not be found.", r.PathValue("id"))
	}
	return t, nil
}

// checkFree refuses a port that the caller cannot put on a trunk.
func (c *Cloud) checkFree(caller *token, id string) error {
	p, err := c.findPort(caller, id)
	if err == nil && (p.Trunk != nil || p.carrier != "") {
		return conflict("TrunkPortInUse", "Port %s is in use by another trunk.", id)
	}
	return err
}

// setSubports makes the trunk and its ports agree on the subports.
func (c *Cloud) setSubports(t *trunk, subports []subport) {
	for _, s := range t.Subports {
		c.ports[s.PortID].carrier = ""
	}
	for _, s := range subports {
		c.ports[s.PortID].carrier = t.ID
	}
	t.Subports = append([]subport{}, subports...)
	c.ports[t.PortID].Trunk = &trunkDetails{t.ID, t.Subports}
}

func (c *Cloud) createTrunk(r *call) (reply, error) {
	var in struct {
		Trunk trunk `json:"trunk"`
	}
	if err := json.Unmarshal(r.body, &in); err != nil {
		return reply{}, badRequest("Unable to find 'trunk' in request body")
	}
	for _, s := range append([]subport{{PortID: in.Trunk.PortID}}, in.Trunk.Subports...) {
		if err := c.checkFree(r.caller, s.PortID); err != nil {
			return reply{}, err
		}
	}
	t := &trunk{record: c.newRecord(r.caller.projectID(), 0), PortID: in.Trunk.PortID}
	c.trunks[t.ID] = t
	c.setSubports(t, in.Trunk.Subports)
	return created(object{"trunk": *t})
}

func (c *Cloud) listTrunks(r *call) (reply, error) {
	var trunks []*trunk
	for _, t := range c.trunks {
		if r.caller.sees(t.ProjectID) {
			trunks = append(trunks, t)
		}
	}
	return list(c, r, listing[*trunk]{key: "trunks", items: trunks, view: func(t *trunk) any { return *t }})
}

func (c *Cloud) changeSubports(add bool) handler {
	return func(r *call) (reply, error) {
		t, err := c.findTrunk(r)
		if err != nil {
			return reply{}, err
		}
		var in trunk
		if err := json.Unmarshal(r.body, &in); err != nil {
			return reply{}, badRequest("Unable to find 'sub_ports' in request body")
		}
		next := slices.Clone(t.Subports)
		for _, s := range in.Subports {
			if !add {
				next = slices.DeleteFunc(next, func(held subport) bool { return held.PortID == s.PortID })
				continue
			}
			if err := c.checkFree(r.caller, s.PortID); err != nil {
				return reply{}, err
			}
			next = append(next, s)
		}
		c.setSubports(t, next)
		return ok(*t)
	}
}

func (c *Cloud) deleteTrunk(r *call) (reply, error) {
	t, err := c.findTrunk(r)
	if err != nil {
		return reply{}, err
	}
	c.setSubports(t, nil)
	c.ports[t.PortID].Trunk = nil
	delete(c.trunks, t.ID)
	return noContent()
}
