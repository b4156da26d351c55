package preview

// A demand is what a policy takes of one quota.
type demand struct {
	// used is set only between two policies.
	used int
	// peak and net are beyond what is used now.
	peak, net int
}

// add counts one group. Groups change in no set order, so their peaks may coincide.
func (d *demand) add(peak, net int) {
	d.peak += max(peak, 0)
	d.net += net
}

// A Quota is how one limit stands before, during and after a change.
type Quota struct {
	// Limit is negative if there is none.
	Limit int `json:"limit"`
	Now   int `json:"now"`
	Peak  int `json:"peak"`
	After int `json:"after"`
	// Fits is whether the peak is within the limit.
	Fits bool `json:"fits"`
}

// RuleQuota adds the changes to the rules that are in use. Those of the old
// policies, if the reports compare two, are counted too.
func RuleQuota(reports []Report, limit, used int) Quota {
	return quota(reports, limit, used, func(r Report) demand { return r.rules })
}

// GroupQuota adds the changes to the groups that are in use.
func GroupQuota(reports []Report, limit, used int) Quota {
	return quota(reports, limit, used, func(r Report) demand { return r.groups })
}

func quota(reports []Report, limit, used int, of func(Report) demand) Quota {
	q := Quota{Limit: limit, Now: used, Peak: used, After: used}
	for _, r := range reports {
		d := of(r)
		q.Now, q.Peak, q.After = q.Now+d.used, q.Peak+d.used+d.peak, q.After+d.used+d.net
	}
	q.Fits = limit < 0 || q.Peak <= limit
	return q
}
