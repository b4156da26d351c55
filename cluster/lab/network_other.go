//go:build !linux

package lab

import (
	"errors"
	"syscall"
)

func (network) attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func raiseLoopback() error { return errors.New("only Linux has network namespaces") }
