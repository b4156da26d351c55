package main

import (
	"context"
	"fmt"

	"github.com/provider-neutron/provider-neutron/cluster/lab"
	"github.com/provider-neutron/provider-neutron/cluster/lab/xpkg"
)

type releaseFlags struct {
	Registry string   `default:"${registry}" help:"The registry and path that the packages are for."`
	Version  string   `default:"${version}" help:"The version that they are pushed as."`
	Arch     []string `default:"${architectures}" help:"The nodes' architectures."`
	Output   string   `default:"_output" help:"The folder to write to." type:"path"`
}

func (f releaseFlags) parse() (xpkg.Release, xpkg.Output) {
	return xpkg.Release{Registry: f.Registry, Version: f.Version}, xpkg.Output{Dir: f.Output, Architectures: f.Arch}
}

type packagesCmd struct{ releaseFlags }

func (c packagesCmd) Run(ctx context.Context, l lab.Lab) error {
	r, o := c.parse()
	if err := l.BuildPackages(ctx, r, o); err != nil {
		return err
	}
	for _, p := range xpkg.All {
		for _, file := range o.Files(p) {
			fmt.Println(file, "is for", r.Ref(p))
		}
	}
	return nil
}

type publishCmd struct{ releaseFlags }

func (c publishCmd) Run(ctx context.Context, l lab.Lab) error {
	r, o := c.parse()
	if err := l.PublishPackages(ctx, r, o); err != nil {
		return err
	}
	for _, p := range xpkg.All {
		digest, err := xpkg.Digest(ctx, r.Ref(p))
		if err != nil {
			return err
		}
		fmt.Printf("%s@%s\n", r.Ref(p), digest)
	}
	l.Out.Say("Install them with `crossplane xpkg install configuration %s`.", r.Ref(xpkg.Configuration))
	return nil
}
