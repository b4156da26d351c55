package rule

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A PortRange is destination ports, both ends included.
type PortRange struct{ First, Last uint16 }

// AllPorts returns the range that Neutron stores as no range at all.
func AllPorts() PortRange { return PortRange{1, math.MaxUint16} }

// UnprivilegedPorts returns the ports that a client, or its NAT, may connect from.
func UnprivilegedPorts() PortRange { return PortRange{1024, math.MaxUint16} }

// ParsePorts reads "443" or "8000-8100". "0-65535" is a spelling of all ports.
func ParsePorts(s string) (PortRange, error) {
	from, to, isRange := strings.Cut(s, "-")
	if !isRange {
		to = from
	}
	first, errFirst := strconv.ParseUint(strings.TrimSpace(from), 10, 16)
	last, errLast := strconv.ParseUint(strings.TrimSpace(to), 10, 16)
	switch {
	case errFirst != nil || errLast != nil:
	case first == 0 && last == math.MaxUint16:
		return AllPorts(), nil
	case first > last && last > 0:
		return PortRange{}, fmt.Errorf("the range %q is reversed: write \"%d-%d\"", s, last, first)
	case first > 0 && last > 0:
		return PortRange{uint16(first), uint16(last)}, nil
	}
	return PortRange{}, fmt.Errorf("%q is not a port: write a number from 1 to 65535, or a range such as \"8000-8100\"", s)
}

// Overlaps reports whether the ranges share a port.
func (p PortRange) Overlaps(q PortRange) bool { return p.First <= q.Last && q.First <= p.Last }

// String returns the form that ParsePorts reads.
func (p PortRange) String() string {
	if p.First == p.Last {
		return strconv.Itoa(int(p.First))
	}
	return fmt.Sprintf("%d-%d", p.First, p.Last)
}
