// Package fqdn decides, with no I/O, which addresses a DNS name stands for: those
// of its last answer, and those that left an answer a short while ago.
package fqdn

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// The limits keep a cache small enough for an annotation, whatever DNS answers.
const (
	// MaxNames is the most distinct names in one object.
	MaxNames = 100
	// MaxPerQuestion is the most addresses of one name in one family.
	MaxPerQuestion = 64
	// MaxPerBook is the most addresses of all of an object's names.
	MaxPerBook = 2000
)

// A Question asks for a name's addresses in one family.
type Question struct {
	// Name is as Canonical returns it.
	Name   string
	Family rule.Family
}

// Canonical spells a name in lower case, with no dot at its end.
func Canonical(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }

// Type is the type of the records asked for.
func (q Question) Type() string {
	if q.Family == rule.IPv6 {
		return "AAAA"
	}
	return "A"
}

// Admits reports whether an address can be the host that is asked for. Resolvers
// that block a name answer with the unspecified address.
func (q Question) Admits(a netip.Addr) bool {
	return a.IsValid() && a.Is6() == (q.Family == rule.IPv6) && !a.Is4In6() && !a.IsUnspecified() && a.Zone() == ""
}

// An Answer is the result of one look-up. A name that does not exist is no
// failure: it has no addresses.
type Answer struct {
	Addresses []netip.Addr
	// Failure is why nothing was learnt. The same cause has the same words.
	Failure string
	// Expires is when to ask again.
	Expires time.Time
}

// A Record is what is known of one question. The zero value is nothing.
type Record struct {
	// Answered is set once a look-up has worked, and Resolved once one gave an address.
	Answered, Resolved bool
	// Failure is that of the last look-up.
	Failure string
	// Absent is set if the last answer had no address, and Overflows if it had too many.
	Absent, Overflows bool

	// left has the addresses, each with when it left the answer, if it has.
	left map[netip.Addr]time.Time
}

// Addresses returns the addresses to allow, in order.
func (r Record) Addresses() []netip.Addr {
	return slices.SortedFunc(maps.Keys(r.left), netip.Addr.Compare)
}

func (r Record) equal(s Record) bool {
	return r.Answered == s.Answered && r.Resolved == s.Resolved && r.Failure == s.Failure &&
		r.Absent == s.Absent && r.Overflows == s.Overflows && slices.Equal(r.Addresses(), s.Addresses())
}

// A Cache is what one object knows of its names. Its records are replaced and
// never changed, so a shallow copy is a snapshot.
type Cache map[Question]Record

// Learn takes in an answer, and reports whether a rule or a status may change.
// Only an answer ends a grace, so a failure keeps every address.
func (b Cache) Learn(q Question, a Answer, now time.Time, grace time.Duration) bool {
	old := b[q]
	r := old
	if r.Failure = a.Failure; a.Failure == "" {
		r = old.merge(slices.DeleteFunc(slices.Clone(a.Addresses), func(a netip.Addr) bool { return !q.Admits(a) }), now, grace, b.room(q))
	}
	b[q] = r
	return !r.equal(old)
}

func (r Record) merge(answer []netip.Addr, now time.Time, grace time.Duration, room int) Record {
	left := map[netip.Addr]time.Time{}
	for a, since := range r.left {
		if since = cmp.Or(since, now); now.Sub(since) < grace {
			left[a] = since
		}
	}
	current := map[netip.Addr]bool{}
	for _, a := range answer {
		left[a], current[a] = time.Time{}, true
	}

	// What is allowed already keeps its place, and the longest gone is the first to go.
	rank := func(a netip.Addr) int {
		switch _, known := r.left[a]; {
		case !current[a]:
			return 2
		case !known:
			return 1
		}
		return 0
	}
	order := slices.SortedFunc(maps.Keys(left), func(a, b netip.Addr) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), left[b].Compare(left[a]), a.Compare(b))
	})
	for _, a := range order[min(room, len(order)):] {
		delete(left, a)
	}
	return Record{Answered: true, Resolved: r.Resolved || len(left) > 0, Absent: len(current) == 0, Overflows: len(current) > room, left: left}
}

// room returns how many addresses a question may have.
func (b Cache) room(q Question) int {
	room := MaxPerBook
	for other, r := range b {
		if other != q {
			room -= len(r.left)
		}
	}
	return min(max(room, 0), MaxPerQuestion)
}

// Due returns when to learn of a question again, given its last answer: when that
// expires, or sooner if a grace ends.
func (b Cache) Due(q Question, last Answer, grace time.Duration) time.Time {
	due := last.Expires
	for _, since := range b[q].left {
		if end := since.Add(grace); last.Failure == "" && !since.IsZero() && end.Before(due) {
			due = end
		}
	}
	return due
}
