package manifest

import (
	"fmt"
	"strings"
	"testing"
)

func TestAFileOfTinyValuesIsRefusedUnparsed(t *testing.T) {
	for _, unit := range []string{"1,", "- 1\n", "a: 1\r\n", `"a":1,`, "[", "? a\n", "---\n1\n"} {
		text := strings.Repeat(unit, 15<<20/len(unit))
		if unit == "- 1\n" {
			text = text[:3<<20] // This is too much for one object, though not for a file.
		}
		if docs, err := Read("f", strings.NewReader(text)); docs != nil || !strings.Contains(fmt.Sprint(err), "has more than about") {
			t.Errorf("%q: want it refused for its values, got %.200v", unit, err)
		}
	}
	const exported = "    - direction: ingress\n      name: public.from-anywhere.tcp.v4\n      lastTransitionTime: \"2026-12-25T12:00:00Z\"\n"
	if n := countValues([]byte(strings.Repeat(exported, maxFileMiB<<20/len(exported)))); n > maxValues {
		t.Errorf("want the largest output of kubectl accepted, got a count of %d", n)
	}
}
