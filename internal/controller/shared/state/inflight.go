package state

import (
	"slices"
	"time"
)

// InFlight counts writes that got no answer, and so may yet take effect: creates,
// bulks of rules, or writes to ports. The zero value has none.
type InFlight struct {
	Unanswered int       `json:"unanswered"`
	Last       time.Time `json:"last"`
	// Markers find what creates make, even once the spec or the UID has changed.
	Markers []string `json:"markers,omitempty"`
}

// Sent counts a write. The marker is empty for one that is no create.
func (f *InFlight) Sent(marker string) {
	f.Unanswered, f.Last = f.Unanswered+1, time.Now().UTC()
	if marker != "" && !slices.Contains(f.Markers, marker) {
		f.Markers = append(f.Markers, marker)
	}
}

// Resolved takes off a write whose outcome is now known.
func (f *InFlight) Resolved() {
	if f.Unanswered--; f.Unanswered <= 0 {
		*f = InFlight{}
	}
}

// Left returns how much longer to wait for the last write, if it is given a window to land in.
func (f *InFlight) Left(window time.Duration) time.Duration {
	if f.Unanswered <= 0 {
		return 0
	}
	return min(max(time.Until(f.Last.Add(window)), 0), window)
}
