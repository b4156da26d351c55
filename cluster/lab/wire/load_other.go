//go:build !linux

package wire

import "syscall"

func beBrief(syscall.Conn) error             { return errNotLinux }
func readTCP(syscall.Conn) (tcpFacts, error) { return tcpFacts{}, errNotLinux }
