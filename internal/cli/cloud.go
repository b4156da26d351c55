package cli

import (
	"context"
	"errors"

	"github.com/provider-neutron/provider-neutron/internal/neutron"
)

// cloudFlags are those of every command that can read a cloud.
type cloudFlags struct {
	Cloud string `help:"Entry of clouds.yaml to read from." placeholder:"NAME"`
}

// A cloud is a login. Commands only read through it.
type cloud struct {
	*neutron.Client
	neutron.Session
}

// connect logs in as the openstack client would.
func (e *Env) connect(context.Context, cloudFlags) (*cloud, error) { return nil, errors.ErrUnsupported }

// progress tells of a read that is taking long, until done is called.
func (e *Env) progress(_ string) (done func()) { return func() {} }
