package rig

import (
	"flag"
	"os"
	"path"
	"reflect"
	"runtime"
	"strings"
	"testing"
)

// Sampled is whether to spare real Neutron, which is slow, what the simulator
// proves as well. E2E_FULL=1 turns that off.
var Sampled = Real && os.Getenv("E2E_FULL") != "1"

// leaveOut keeps tests out of a Sampled run, unless flags choose the tests.
func leaveOut(tests []func(*testing.T)) error {
	if !Sampled || flag.Lookup("test.run").Value.String()+flag.Lookup("test.skip").Value.String() != "" {
		return nil
	}
	var names []string
	for _, test := range tests {
		qualified := runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name()
		names = append(names, strings.TrimPrefix(path.Ext(qualified), "."))
	}
	return flag.Set("test.skip", "^("+strings.Join(names, "|")+")$")
}
