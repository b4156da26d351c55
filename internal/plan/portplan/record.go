package portplan

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	// Annotation holds a PortAttachment's Record.
	Annotation = "neutron.m.crossplane.io/ports"
	// MaxPorts is how many ports one attachment may select.
	MaxPorts = 2000
	// maxRecord is half of what an object's annotations may hold.
	maxRecord = 128 << 10
)

// A PortRecord is what an attachment remembers about the groups of one port.
type PortRecord struct {
	// Added were put on by this attachment, or by one that it shares them with.
	Added IDs
	// Found are wanted, and were there before.
	Found IDs
	// Removed were taken off, and are to be given back.
	Removed IDs
	// Retained were left on for another attachment.
	Retained IDs
	// Guest is set while another namespace holds the port. The rest looks the same for a host and its guest.
	Guest bool
}

func (h PortRecord) empty() bool {
	return len(h.Added)+len(h.Found)+len(h.Removed)+len(h.Retained) == 0
}

// wanted returns the groups that the attachment has wanted on the port.
func (h PortRecord) wanted() IDs { return h.Added.Union(h.Found) }

func (h PortRecord) equal(o PortRecord) bool {
	return h.Added.Equal(o.Added) && h.Found.Equal(o.Found) && h.Removed.Equal(o.Removed) && h.Retained.Equal(o.Retained) &&
		(h.Guest == o.Guest || h.empty())
}

// A Record is all that an attachment must remember. The zero value claims nothing.
type Record struct {
	// UID is that of the object that began the record. A restore changes the object's.
	UID string
	// Refs has the id that each reference last had.
	Refs map[string]string
	// PortRecords is by port id.
	PortRecords map[string]PortRecord
}

type wireRecord struct {
	UID   string            `json:"uid,omitempty"`
	Refs  map[string]string `json:"refs,omitempty"`
	Ports []wirePorts       `json:"ports"`
}

// wirePorts is the ports that have the same holding, as most do.
type wirePorts struct {
	IDs      string `json:"ids"`
	Added    string `json:"added,omitempty"`
	Found    string `json:"found,omitempty"`
	Removed  string `json:"taken,omitempty"`
	Retained string `json:"spared,omitempty"`
	Guest    bool   `json:"guest,omitempty"`
}

// String returns the record as JSON, the same for equal records, or "" if it holds no port.
func (r Record) String() string {
	if len(r.PortRecords) == 0 {
		return ""
	}
	join := func(ids IDs) string { return strings.Join(sets.List(ids), " ") }
	alike := map[wirePorts][]string{}
	for _, id := range slices.Sorted(maps.Keys(r.PortRecords)) {
		h := r.PortRecords[id]
		key := wirePorts{Added: join(h.Added), Found: join(h.Found), Removed: join(h.Removed), Retained: join(h.Retained), Guest: h.Guest}
		alike[key] = append(alike[key], id)
	}
	w := wireRecord{UID: r.UID, Refs: r.Refs}
	for ports, ids := range alike {
		ports.IDs = strings.Join(ids, " ")
		w.Ports = append(w.Ports, ports)
	}
	slices.SortFunc(w.Ports, func(a, b wirePorts) int { return strings.Compare(a.IDs, b.IDs) })
	data, _ := json.Marshal(w) //nolint:errchkjson // It holds only strings.
	return string(data)
}

// ParseRecord reads what String wrote. Anything else claims nothing.
func ParseRecord(text string) Record {
	var w wireRecord
	if json.Unmarshal([]byte(text), &w) != nil {
		return Record{}
	}
	split := func(ids string) IDs { return sets.New(strings.Fields(ids)...) }
	r := Record{UID: w.UID, Refs: w.Refs, PortRecords: map[string]PortRecord{}}
	for _, ports := range w.Ports {
		h := PortRecord{Added: split(ports.Added), Found: split(ports.Found), Removed: split(ports.Removed), Retained: split(ports.Retained), Guest: ports.Guest}
		for id := range strings.FieldsSeq(ports.IDs) {
			r.PortRecords[id] = h
		}
	}
	return r
}

// CheckSize returns an error if the plan is too large for its record to be saved.
func (p Plan) CheckSize(refs map[string]string) error {
	const wayOut = "split the targets between several PortAttachments"
	if n := p.Selected(); n > MaxPorts {
		return fmt.Errorf("the targets select %d ports, and the limit is %d: %s", n, MaxPorts, wayOut)
	}
	if len(Record{Refs: refs, PortRecords: p.PortRecordsAhead()}.String()) > maxRecord {
		return fmt.Errorf("the record of these ports' groups would exceed %d KiB: %s", maxRecord>>10, wayOut)
	}
	return nil
}
