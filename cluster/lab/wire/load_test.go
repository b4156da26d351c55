package wire

import (
	"testing"
	"time"
)

func TestJudge(t *testing.T) {
	var never time.Time
	earlier, later := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	waiting := tcpFacts{connecting: true, repeated: 2}
	type look struct {
		tcp          tcpFacts
		lastAnswered time.Time
	}
	cases := map[string]struct {
		reason string
		looks  []look
		want   outcome
	}{
		"Prompt":        {"The first SYN was answered.", []look{{tcpFacts{roundTrip: time.Millisecond}, never}}, answered},
		"SwitchStarved": {"Nothing else is answered either.", []look{{waiting, never}, {waiting, never}}, pending},
		"SwitchWokeUp":  {"The answer is to the first SYN.", []look{{waiting, never}, {tcpFacts{roundTrip: 2 * time.Second, repeated: 2}, later}}, slow},
		"Reordered":     {"Those that overtook it may be of its own batch.", []look{{waiting, earlier}, {waiting, earlier}}, pending},
		"Overtaken":     {"One that began after the first overtaking is through too.", []look{{waiting, earlier}, {waiting, later}}, lost},
		"ProberStarved": {"Nobody saw it wait, but the answer is to the second SYN.", []look{{tcpFacts{roundTrip: time.Millisecond, repeated: 1}, never}}, lost},
		"GivenUp":       {"The kernel has stopped trying.", []look{{tcpFacts{ended: true, repeated: 3}, never}}, lost},
		"Reset":         {"A reset came through the firewall.", []look{{tcpFacts{ended: true, reset: true}, never}}, refused},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var s handshake
			var got outcome
			for _, l := range tc.looks {
				got = s.judge(l.tcp, l.lastAnswered)
			}
			if got != tc.want {
				t.Errorf("%s\ngot the outcome %d, want %d", tc.reason, got, tc.want)
			}
		})
	}
}
