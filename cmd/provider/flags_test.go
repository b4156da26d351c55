package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

func TestDNSFlags(t *testing.T) {
	cases := map[string]struct{ args, want string }{
		"Defaults":      {"--dns-server=192.0.2.53,192.0.2.54:5353", "{[192.0.2.53:53 192.0.2.54:5353] 30s 10m0s 5s}"},
		"Tuned":         {"--dns-server=192.0.2.53 --dns-min-ttl=1s --dns-grace-period=0s", "{[192.0.2.53:53] 1s 0s 5s}"},
		"ServerByName":  {"--dns-server=dns.example.org", `--dns-server: "dns.example.org" is not`},
		"NoFloor":       {"--dns-min-ttl=0s", "--dns-min-ttl must be at least 1s"},
		"NegativeGrace": {"--dns-grace-period=-1s", "--dns-grace-period at least 0"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var c cli
			_, errParse := kong.Must(&c).Parse(strings.Fields(tc.args))
			s, err := c.dns()
			if got := fmt.Sprint(s, errParse, err); !strings.Contains(got, tc.want) {
				t.Errorf("want %q, got %q", tc.want, got)
			}
		})
	}
}
