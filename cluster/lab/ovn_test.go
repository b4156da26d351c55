package lab

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestOVNIsRefusedWhereItCannotWork(t *testing.T) {
	denied := errors.New("denied")
	cases := map[string]struct {
		machine     ovnMachine
		hostNetwork bool
		// want is a part of the error, and empty for none.
		want string
	}{
		"Fit":         {machine: ovnMachine{root: true}},
		"HostNetwork": {machine: ovnMachine{root: true}, hostNetwork: true, want: "leave out --host-network"},
		"NotRoot":     {machine: ovnMachine{namespace: denied, tun: denied}, want: "needs root"},
		"NoNamespace": {machine: ovnMachine{root: true, namespace: denied}, want: "network namespace (denied)"},
		"NoTun":       {machine: ovnMachine{root: true, tun: denied}, want: "/dev/net/tun (denied)"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			err := tc.machine.check(tc.hostNetwork)
			if (err != nil) != (tc.want != "") || err != nil && !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got the error %v, want %q", err, tc.want)
			}
		})
	}
}

func TestOVNToolsNeverReachTheUsersOwn(t *testing.T) {
	l := newLab(t)
	env := l.environment(State{Cloud: CloudOVN}, []string{"OVN_NB_DB=tcp:production:6641", "OVN_NB_DAEMON=/production", "OVS_RUNDIR=/production"})
	if i := slices.IndexFunc(env, func(pair string) bool { return strings.Contains(pair, "production") }); i >= 0 {
		t.Errorf("%s was kept", env[i])
	}
	if want := "OVS_RUNDIR=" + l.path(cloudDir, "ovn"); !slices.Contains(env, want) {
		t.Errorf("%s is not in %q", want, env)
	}
}
