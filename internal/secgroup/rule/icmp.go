package rule

import (
	"errors"
	"fmt"
	"math"
	"strconv"
)

// ICMP selects ICMP messages. The zero value selects all of them, which type 0
// and code 0 do not.
type ICMP struct {
	// Each is one more than its number, or 0 for any.
	typ, code int
}

// ICMPType selects one type, with any code.
func ICMPType(typ uint8) ICMP { return ICMP{typ: int(typ) + 1} }

// ICMPTypeCode selects one code of one type.
func ICMPTypeCode(typ, code uint8) ICMP { return ICMP{typ: int(typ) + 1, code: int(code) + 1} }

// NewICMP selects by a type and a code, where nil means any.
func NewICMP(typ, code *int) (ICMP, error) {
	var m ICMP
	if typ == nil && code != nil {
		return m, errors.New("an ICMP code needs a type: set type too")
	}
	if typ != nil {
		if *typ < 0 || *typ > math.MaxUint8 {
			return m, fmt.Errorf("%d is not an ICMP type: write 0 to 255, or leave icmp out to allow every type", *typ)
		}
		m.typ = *typ + 1
	}
	if code != nil {
		if *code < 0 || *code > math.MaxUint8 {
			return ICMP{}, fmt.Errorf("%d is not an ICMP code: write 0 to 255, or leave code out to allow every code", *code)
		}
		m.code = *code + 1
	}
	return m, nil
}

// Type returns the selected type, or nil for any.
func (m ICMP) Type() *int { return selected(m.typ) }

// Code returns the selected code, or nil for any.
func (m ICMP) Code() *int { return selected(m.code) }

func selected(n int) *int {
	if n == 0 {
		return nil
	}
	return new(n - 1)
}

// Overlaps reports whether some message is selected by both.
func (m ICMP) Overlaps(n ICMP) bool {
	meet := func(a, b int) bool { return a == 0 || b == 0 || a == b }
	return meet(m.typ, n.typ) && meet(m.code, n.code)
}

// String returns "8" or "8:0", or "any".
func (m ICMP) String() string {
	switch {
	case m.typ == 0:
		return "any"
	case m.code == 0:
		return strconv.Itoa(m.typ - 1)
	}
	return fmt.Sprintf("%d:%d", m.typ-1, m.code-1)
}
