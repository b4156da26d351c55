// Package packetlog reads the packet logs of OVN and of Neutron's Open vSwitch firewall as a
// stream, and folds them into the connections of one project.
package packetlog

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// MaxConnections bounds the memory, which is about 300 bytes for each at its peak. They differ by their client's port too.
const MaxConnections = 2_000_000

// ErrTooMany is returned past MaxConnections.
var ErrTooMany = fmt.Errorf("the logs have over %d connections: read a shorter period, or only the lines with some addresses", MaxConnections)

// ErrNoRecord is returned for a file without one.
var ErrNoRecord = errors.New("has no packet record: give ovn-controller.log, or the log of Neutron's Open vSwitch agent, from a time when the groups had a log")

// longestLine is far more than the headers of a record take.
const longestLine = 256 << 10

// A Summary says what was read.
type Summary struct {
	Lines   int `json:"lines"`
	Records int `json:"records"`
	// Unreadable lines start like a record, and are not whole.
	Unreadable int `json:"unreadable"`
	// Foreign records were logged at ports that the project does not have.
	Foreign int `json:"foreign"`
	// First and Last are as the lines write them, and the zero value if none has a time. Syslog's have the year 0.
	First time.Time `json:"first,omitzero"`
	Last  time.Time `json:"last,omitzero"`
}

// A Log folds the packets of some files.
type Log struct {
	Summary

	cloud *secgroup.Cloud
	// ports has the number of each port, which starts at 1, by its id and by its MAC address.
	ports map[string]int32
	index map[key]int32
	pairs []pair
	limit int
	// second is the start of the last line whose time was read.
	second []byte
	read   atomic.Int64
}

// New returns an empty log of a project.
func New(c *secgroup.Cloud) *Log {
	l := &Log{cloud: c, ports: map[string]int32{}, index: map[key]int32{}, limit: MaxConnections}
	for i, p := range c.Ports {
		l.ports[p.ID], l.ports[strings.ToLower(p.MAC)] = int32(i+1), int32(i+1)
	}
	delete(l.ports, "")
	return l
}

// Progress returns how many lines have been read. Any goroutine may call it.
func (l *Log) Progress() int64 { return l.read.Load() }

// Read takes in one file, plain or gzip.
func (l *Log) Read(file io.Reader) error {
	in := bufio.NewReaderSize(file, longestLine)
	if magic, _ := in.Peek(2); string(magic) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(in)
		if err != nil {
			return err
		}
		in = bufio.NewReaderSize(unzipped, longestLine)
	}
	before, unreadable := l.Records, l.Unreadable
	for skipping := false; ; {
		line, err := in.ReadSlice('\n')
		if len(line) > 0 && !skipping && !l.take(line) {
			return ErrTooMany
		}
		switch skipping = errors.Is(err, bufio.ErrBufferFull); {
		case err == nil, skipping:
		case !errors.Is(err, io.EOF):
			return err
		case l.Records > before:
			return nil
		case l.Unreadable > unreadable:
			return fmt.Errorf("%w (%s could not be read)", ErrNoRecord, textfmt.Count(l.Unreadable-unreadable, "line"))
		default:
			return ErrNoRecord
		}
	}
}

// take reports false if the line is one connection too many.
func (l *Log) take(line []byte) bool {
	l.Lines++
	l.read.Add(1)
	var r record
	switch parse(line, &r) {
	case foreign:
		return true
	case broken:
		l.Unreadable++
		return true
	case upkeep:
		l.Records++
		return true
	case packet:
	}
	l.Records++
	port := l.ports[string(r.at)]
	if port == 0 {
		l.Foreign++
	}
	if second := line[:min(len(line), len(time.DateTime))]; !bytes.Equal(second, l.second) {
		l.second = append(l.second[:0], second...)
		l.noteTime(timeOf(line))
	}
	return l.fold(&r, port)
}

func (l *Log) noteTime(t time.Time) {
	if !t.IsZero() && (l.First.IsZero() || t.Before(l.First)) {
		l.First = t
	}
	if !t.IsZero() && (l.Last.IsZero() || t.After(l.Last)) {
		l.Last = t
	}
}
