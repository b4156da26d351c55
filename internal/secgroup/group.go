// Package secgroup is the one model of what a cloud holds: security groups, their
// rules, and the ports and subnets that they apply to. It does no I/O.
package secgroup

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// DefaultName is the name of the group that Neutron gives each project, and puts on new ports.
const DefaultName = "default"

// A Group is a security group.
type Group struct {
	ID, Name, Description string
	ProjectID             string
	Tags                  []string
	Stateless             bool
	// Created is the zero value on a cloud that does not say.
	Created time.Time
	// Hidden is true for a group that a port carries and the login cannot read. It has only an id.
	Hidden bool
	Rules  []Rule
}

func (g *Group) String() string { return fmt.Sprintf("%s (%s)", cmp.Or(g.Name, "group"), g.ID) }

// A Rule is one rule of a group.
type Rule struct {
	ID string
	// Meaning is the zero value if the rule cannot be read.
	Meaning rule.Rule
	// Description is as Neutron stores it, with any marker.
	Description string
	// Prefixed is set if Neutron stores a prefix for it, be that only 0.0.0.0/0.
	Prefixed bool
}

// MatchName reports whether a name fits a pattern, in which * stands for any text. Nothing
// else is special, since names have slashes and brackets.
func MatchName(pattern, name string) bool {
	parts := strings.Split(pattern, "*")
	rest, ok := strings.CutPrefix(name, parts[0])
	if len(parts) == 1 {
		return ok && rest == ""
	}
	for i := 1; ok && i < len(parts)-1; i++ {
		_, rest, ok = strings.Cut(rest, parts[i])
	}
	return ok && strings.HasSuffix(rest, parts[len(parts)-1])
}
