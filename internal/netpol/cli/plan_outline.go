package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/internal/netpol/preview"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// A planSection is a titled list, which text and Markdown each lay out.
type planSection struct {
	title string
	items []planItem
	// detail marks what a reviewer may skip.
	detail bool
}

// A planItem is one line. Its sign is one of + - ~ ? ! and a space.
type planItem struct {
	sign byte
	text string
}

// planVerdict is a report's first sentence.
func planVerdict(r preview.Report) string {
	steps := textfmt.Count(len(r.Steps), "step")
	switch {
	case !r.Changes():
		return "No changes."
	case len(r.Gained)+len(r.Lost)+len(r.Effects) > 0:
		return "Traffic changes, in " + steps + "."
	case len(r.Unknown) > 0 && len(r.Steps) == 0:
		return "Nothing is known to change, but not all is known."
	case len(r.Unknown) > 0:
		return "No traffic is known to change in " + steps + ", but not all is known."
	case len(r.OneSided) > 0:
		return "Only one side of some connections changes, in " + steps + "."
	}
	return "Traffic stays the same, in " + steps + "."
}

func planSections(r preview.Report) []planSection {
	sentences := func(sign byte, texts []string) (items []planItem) {
		for _, text := range texts {
			items = append(items, planItem{sign, text})
		}
		return items
	}
	sections := []planSection{
		{title: "Traffic gained", items: connectionItems('+', r.Gained)},
		{title: "Traffic lost", items: connectionItems('-', r.Lost)},
		{title: "Changed on one side, and blocked before and after", items: oneSidedItems(r.OneSided)},
		{title: "Other effects on traffic", items: sentences('!', r.Effects)},
		{title: "Unknown", items: sentences('?', r.Unknown)},
		{title: "Steps (in order within each tier)", items: stepItems(r.Steps), detail: true},
		{title: "Notes", items: sentences(' ', r.Notes)},
	}
	return slices.DeleteFunc(sections, func(s planSection) bool { return len(s.items) == 0 })
}

// A planRow is the connections from each of some ends to each of some others.
type planRow struct {
	from, to []string
	services string
	implied  bool
}

func newPlanRow(c preview.Connection) planRow {
	r := planRow{[]string{c.From.Text}, []string{c.To.Text}, strings.Join(c.Services, ", "), c.Implied}
	if c.Only != "" {
		r.services += " (" + string(c.Only) + ")"
	}
	if c.Through != nil {
		r.services += ", through group " + strings.Join(c.Through, " or ")
	}
	return r
}

func (r planRow) String() string {
	return fmt.Sprintf("%s -> %s: %s", strings.Join(r.from, ", "), strings.Join(r.to, ", "), r.services)
}

// joinRows joins those that differ in one end alone, as a flow would list them.
func joinRows(rows []planRow, ends func(*planRow) (same []string, differs *[]string)) []planRow {
	var out []planRow
	index := map[string]int{}
	for _, r := range rows {
		same, more := ends(&r)
		key := fmt.Sprintf("%q %q %t", same, r.services, r.implied)
		if i, ok := index[key]; ok {
			_, list := ends(&out[i])
			*list = append(*list, *more...)
		} else {
			index[key], out = len(out), append(out, r)
		}
	}
	return out
}

func connectionItems(sign byte, connections []preview.Connection) []planItem {
	rows := make([]planRow, len(connections))
	for i, c := range connections {
		rows[i] = newPlanRow(c)
	}
	rows = joinRows(rows, func(r *planRow) ([]string, *[]string) { return r.from, &r.to })
	rows = joinRows(rows, func(r *planRow) ([]string, *[]string) { return r.to, &r.from })
	items := make([]planItem, len(rows))
	for i, r := range rows {
		if items[i] = (planItem{sign, r.String()}); r.implied {
			items[i].text = "and so " + items[i].text
		}
	}
	return items
}

func oneSidedItems(halves []preview.OneSided) []planItem {
	items := make([]planItem, len(halves))
	for i, h := range halves {
		near, far, way, otherWay := h.To.Tier, h.From.Tier, "in", "out"
		if h.Side == rule.Egress {
			near, far, way, otherWay = far, near, otherWay, way
		}
		format := "%s: %s no longer lets it %s, and %s did not let it %s"
		if h.Opens {
			format = "%s: %s now lets it %s, but %s does not let it %s"
		}
		items[i] = planItem{'~', fmt.Sprintf(format, newPlanRow(h.Connection), near, way, far, otherWay)}
	}
	return items
}

func stepItems(steps []preview.Step) []planItem {
	signs := map[preview.Action]byte{
		preview.CreateGroup: '+', preview.AddRule: '+', preview.CreateLog: '+', preview.DeleteGroup: '-', preview.RevokeRule: '-', preview.DeleteLog: '-',
	}
	items := make([]planItem, len(steps))
	for i, s := range steps {
		if items[i] = (planItem{'~', s.Text}); s.Tier != "" {
			items[i].text = s.Tier + ": " + s.Text
		}
		if sign, ok := signs[s.Action]; ok {
			items[i].sign = sign
		}
	}
	return items
}

// footer returns the sections that are about all the policies.
func (p planResult) footer() []planSection {
	sections := []planSection{p.Quota.section(p.Policies)}
	if p.Project != nil {
		sections = append(sections, planSection{title: "Compared with", items: []planItem{{' ', p.Project.String()}}})
	}
	return slices.DeleteFunc(sections, func(s planSection) bool { return len(s.items) == 0 })
}

// section is empty if no step needs quota or frees any.
func (q previewQuota) section(reports []preview.Report) planSection {
	s := planSection{title: "Quota"}
	add := func(noun string, q *preview.Quota, remedy string) {
		if q == nil || q.Peak == q.Now && q.After == q.Now && noun == "Groups" {
			return
		}
		item := planItem{' ', fmt.Sprintf("%s: %d now, %d at the peak, %d after. ", noun, q.Now, q.Peak, q.After)}
		switch {
		case q.Limit < 0:
			item.text += "There is no limit."
		case q.Fits:
			item.text += fmt.Sprintf("The limit of %d leaves %d spare.", q.Limit, q.Limit-q.Peak)
		case q.After <= q.Limit:
			item = planItem{'!', item.text + fmt.Sprintf("The peak is %d over the limit of %d: %s.", q.Peak-q.Limit, q.Limit, remedy)}
		default:
			item = planItem{'!', item.text + fmt.Sprintf("The peak is %d over the limit of %d: raise the quota.", q.Peak-q.Limit, q.Limit)}
		}
		s.items = append(s.items, item)
	}
	if !slices.ContainsFunc(reports, func(r preview.Report) bool {
		return slices.ContainsFunc(r.Steps, func(s preview.Step) bool {
			return s.Rule != nil || s.Action == preview.CreateGroup || s.Action == preview.DeleteGroup
		})
	}) {
		return s
	}
	add("Rules", q.Rules, "raise the quota, or set updateStrategy: RevokeFirst, which may interrupt traffic")
	add("Groups", q.Groups, "raise the quota, or remove tiers first")
	if q.Note != "" {
		s.items = append(s.items, planItem{' ', q.Note})
	}
	return s
}
