package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/netpol/manifest"
	"github.com/provider-neutron/provider-neutron/internal/netpol/packetlog"
	"github.com/provider-neutron/provider-neutron/internal/netpol/replay"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// logFlags are those of the commands that read packet logs.
type logFlags struct {
	Log logFiles `help:"Packet logs of OVN or of Open vSwitch, plain or gzip. - is standard input." placeholder:"FILE..." required:""`
}

// logFiles take every word up to the next flag, so that a shell's pattern works.
type logFiles []string

func (f *logFiles) Decode(ctx *kong.DecodeContext) error {
	for first := true; first || ctx.Scan.Peek().IsValue() && !ctx.Scan.Peek().IsEOL(); first = false {
		var path string
		if err := ctx.Scan.PopValueInto("file", &path); err != nil {
			return err
		}
		*f = append(*f, path)
	}
	return nil
}

// A logged is what some logs show of a project.
type logged struct {
	packetlog.Summary
	packetlog.Traffic
}

func (e *Env) readLogs(paths []string, c *secgroup.Cloud) (logged, error) {
	log := packetlog.New(c)
	defer e.progressOf(func() string { return fmt.Sprintf("Reading the logs, at line %d", log.Progress()) })()
	for _, path := range paths {
		in, err := e.open(path)
		if err != nil {
			return logged{}, err
		}
		if err := errors.Join(log.Read(in), in.Close()); err != nil {
			return logged{}, manifest.AsProblems(fileName(path), fileError(fileName(path), err))
		}
	}
	l := logged{log.Summary, log.Traffic()}
	if len(l.Accepted)+l.Dropped+l.Refused == 0 {
		return l, fmt.Errorf("none of the %s is of a connection of this project: check --cloud, and take the logs from the hosts of its servers", textfmt.Count(l.Records, "record"))
	}
	return l, nil
}

// connections counts those that were accepted, and those of them whose client is a guess.
func (l logged) connections() (all, guessed int) {
	for _, c := range l.Accepted {
		if all += c.Count; c.Guessed {
			guessed += c.Count
		}
	}
	return all, guessed
}

func (l logged) period() string {
	layout := time.DateTime
	switch {
	case l.First.IsZero():
		return "a period that the lines do not tell"
	case l.First.Year() == 0:
		layout = time.Stamp
	}
	return fmt.Sprintf("%s to %s (%s)", l.First.Format(layout), l.Last.Format(layout), l.Last.Sub(l.First))
}

// describe says what was read, and what that cannot show.
func (l logged) describe() []string {
	accepted, guessed := l.connections()
	lines := []string{
		fmt.Sprintf("The logs cover %s. They are sampled, so they may lack what is rare.", l.period()),
		fmt.Sprintf("%s in %s, and %d that could not be read. %s accepted, %d dropped, %d refused by the host.",
			textfmt.Count(l.Records, "record"), textfmt.Count(l.Lines, "line"), l.Unreadable, textfmt.Count(accepted, "connection"), l.Dropped, l.Refused),
	}
	if l.ByAddress {
		lines = append(lines, "No record names a port of this project, so they are placed by address alone, and may be another project's.")
	} else if l.Foreign > 0 {
		lines = append(lines, fmt.Sprintf("Left out: %s of ports that this project does not have.", textfmt.Count(l.Foreign, "record")))
	}
	if guessed > 0 {
		lines = append(lines, fmt.Sprintf("The start of %s was not logged, so the ports tell which end is the server.", textfmt.Count(guessed, "connection")))
	}
	return lines
}

// judge holds the accepted connections against a policy. The notes name the tiers that the logs have nothing of.
func (s *projectSurvey) judge(p subject, l logged) (verdicts []replay.Verdict, notes []string, err error) {
	future, err := s.After(p.Policy)
	if err != nil {
		return nil, nil, fmt.Errorf("policy %q: %w", p.Name, err)
	}
	empty, silent := sets.New(slices.Collect(maps.Values(future.Tiers))...), sets.New[string]()
	for _, port := range future.Ports {
		for id := range port.Groups {
			if empty.Has(future.Tiers[id]) {
				empty.Delete(future.Tiers[id])
				silent.Insert(future.Tiers[id])
			}
		}
	}
	if len(silent) == 0 {
		return nil, nil, fmt.Errorf("no tier of policy %q has a port in this project: give the tiers an attachTo that selects some", p.Name)
	}
	verdicts = replay.Judge(&s.Cloud.Cloud, future, p.Model, l.Accepted)
	for _, v := range verdicts {
		silent.Delete(v.Egress.Tiers...).Delete(v.Ingress.Tiers...)
	}
	if len(empty) > 0 {
		notes = append(notes, fmt.Sprintf("These tiers have no port: %s.", strings.Join(sets.List(empty), ", ")))
	}
	if len(silent) > 0 {
		notes = append(notes, fmt.Sprintf("The logs have nothing of these tiers, whose groups may have no log: %s.", strings.Join(sets.List(silent), ", ")))
	}
	return verdicts, notes, nil
}
