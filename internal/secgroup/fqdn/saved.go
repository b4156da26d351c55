package fqdn

import (
	"encoding/json"
	"net/netip"
	"strings"
	"time"
)

// emptied stands for the addresses of a name that had some, and has none left.
const emptied = "-"

func (q Question) key() string { return q.Name + "/" + q.Type() }

// Save writes what must outlive the process, as in {"example.org/A":"192.0.2.1"},
// or "" if there is nothing. It holds no time, so it changes only when rules do.
func (b Cache) Save() string {
	saved := map[string]string{}
	for q, r := range b {
		var words []string
		for _, a := range r.Addresses() {
			words = append(words, a.String())
		}
		if r.Resolved && len(words) == 0 {
			words = []string{emptied}
		}
		if r.Answered {
			saved[q.key()] = strings.Join(words, " ")
		}
	}
	if len(saved) == 0 {
		return ""
	}
	text, _ := json.Marshal(saved) //nolint:errchkjson // Strings cannot fail.
	return string(text)
}

// Load reads what Save wrote about some questions. Every grace starts afresh, and
// what cannot be read has never been answered.
func Load(text string, questions []Question) Cache {
	b := Cache{}
	var saved map[string]string
	if json.Unmarshal([]byte(text), &saved) != nil {
		return b
	}
	for _, q := range questions {
		words, ok := saved[q.key()]
		if !ok {
			continue
		}
		r, room := Record{Answered: true, left: map[netip.Addr]time.Time{}}, b.room(q)
		for word := range strings.FieldsSeq(words) {
			if a, _ := netip.ParseAddr(word); q.Admits(a) && len(r.left) < room {
				r.left[a] = time.Time{}
			}
		}
		r.Resolved, r.Absent = len(r.left) > 0 || words == emptied, len(r.left) == 0
		b[q] = r
	}
	return b
}
