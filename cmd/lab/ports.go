package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/provider-neutron/provider-neutron/cluster/lab/demo"
)

type portCmd struct {
	Create portCreateCmd `cmd:"" help:"Create a port as a server would have it, with the project's default group."`
	List   portListCmd   `cmd:"" help:"List the ports and their groups."`
	Open   portOpenCmd   `cmd:"" help:"Give a port a group that lets anyone reach a TCP port."`
	Close  portCloseCmd  `cmd:"" help:"Take such groups off a port."`
}

// labProject logs in only inside a lab: elsewhere, OS_CLOUD may name a real cloud.
func labProject(ctx context.Context) (demo.Project, error) {
	if os.Getenv("LAB_CLOUD") == "" {
		return demo.Project{}, errors.New("this works only in a lab: run it with `bin/lab exec lab port`")
	}
	return demo.Login(ctx)
}

type portCreateCmd struct {
	Port string   `arg:"" help:"The port's name."`
	Tags []string `arg:"" help:"Its tags."`
}

func (c portCreateCmd) Run(ctx context.Context, p demo.Project) error {
	return p.Boot(ctx, c.Port, c.Tags...)
}

type portListCmd struct{}

func (portListCmd) Run(ctx context.Context, p demo.Project) error {
	ports, err := p.Ports(ctx)
	if err == nil {
		fmt.Println(ports)
	}
	return err
}

type portOpenCmd struct {
	Port string `arg:"" help:"The port's name."`
	TCP  int    `arg:"" help:"The TCP port to open."`
}

func (c portOpenCmd) Run(ctx context.Context, p demo.Project) error {
	return p.Open(ctx, c.Port, c.TCP)
}

type portCloseCmd struct {
	Port string `arg:"" help:"The port's name."`
}

func (c portCloseCmd) Run(ctx context.Context, p demo.Project) error { return p.Close(ctx, c.Port) }
