package controller_test

import (
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
)

func TestMain(m *testing.M) { rig.Main(m, cloudBlind...) }

// Addresses that the tests share.
const (
	office = "203.0.113.0/24"
	vpn    = "198.51.100.0/24"
	lan    = "10.0.0.0/8"
)
