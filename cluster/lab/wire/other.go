//go:build !linux

package wire

import (
	"context"
	"errors"
	"net/netip"
	"os"
)

var errNotLinux = errors.New("only Linux has network namespaces")

type namespace struct{}

func newNamespace(context.Context, string, string, []netip.Addr) (*namespace, error) {
	return nil, errNotLinux
}

func (*namespace) addAddress(context.Context, netip.Addr) error { return errNotLinux }
func (*namespace) addNeighbour(string, []netip.Addr) error      { return errNotLinux }
func (*namespace) do(func() error) error                        { return errNotLinux }
func (*namespace) close() error                                 { return errNotLinux }

func sendSYN(_, _ netip.AddrPort) (*os.File, error) { return nil, errNotLinux }
func awaitSYNAnswer(*os.File) (bool, error)         { return false, errNotLinux }
