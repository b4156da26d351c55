package openstack

import "testing"

func TestIsDebian12(t *testing.T) {
	cases := map[string]struct {
		osRelease string
		want      bool
	}{
		"Bookworm":   {"NAME=\"Debian GNU/Linux\"\nVERSION_ID=\"12\"\nID=debian\n", true},
		"Trixie":     {"VERSION_ID=\"13\"\nID=debian\n", false},
		"Derivative": {"VERSION_ID=\"12\"\nID=raspbian\nID_LIKE=debian\n", false},
		"Empty":      {"", false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := isDebian12(tc.osRelease); got != tc.want {
				t.Errorf("want %t, got %t", tc.want, got)
			}
		})
	}
}
