package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/netpol/importer"
	"github.com/provider-neutron/provider-neutron/internal/netpol/manifest"
	"github.com/provider-neutron/provider-neutron/internal/netpol/replay"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

type learnCmd struct {
	File string `arg:"" help:"A policy with tiers. - is standard input. Without one, the tiers are proposed too." optional:""`

	logFlags
	policyFlags
	cloudFlags

	Name string `default:"learned" help:"Name of a policy that is proposed."`
}

func (*learnCmd) Help() string {
	return `Prints the policy with more flows, which allow what packet logs show as accepted. A comment marks each that allows more than was seen. It writes nothing to the cloud. The exit code is 1 if the result breaks one of its tests, a guardrail or a limit.

Examples:

	netpol learn tiers.yaml --cloud prod --log node*/ovn-controller.log* > policy.yaml
	netpol learn --cloud prod --log ovn-controller.log > policy.yaml`
}

func (c *learnCmd) Run(ctx context.Context, env *Env) error {
	v, loaded, err := c.load(env)
	if err != nil {
		return err
	}
	s, err := env.survey(ctx, c.cloudFlags, loaded)
	if err != nil {
		return err
	}
	if c.File == "" && s.project.ReadServers(ctx, time.Time{}) == nil { // They only lend their names.
		s.Ports = s.project.Ports()
	}
	l, err := env.readLogs(c.Log, &s.Cloud.Cloud)
	if err != nil {
		return err
	}
	if c.File == "" {
		if v, err = c.propose(s, l, loaded.guardrails); err != nil {
			return err
		}
	}
	p, err := s.place(v)
	if err != nil {
		return err
	}
	verdicts, notes, err := s.judge(p, l)
	if err != nil {
		return err
	}
	uses, leftOut := replay.Missing(verdicts)
	learned, err := importer.Learn(v.Policy.Spec, p.Model.Networks(), uses)
	if err != nil {
		return err
	}
	text, err := v.Policy.Extend(learned.Networks, learned.Flows("Learned from logs of "+l.period()+". They are sampled, and may lack what is rare."))
	if err != nil {
		return err
	}
	if _, err := env.Stdout.Write(text); err != nil {
		return err
	}
	for _, line := range slices.Concat([]string{s.cloud.shown().String()}, l.describe(), notes, leftOut, []string{"Added " + textfmt.Count(learned.FlowCount, "flow") + "."}) {
		fmt.Fprintln(env.Stderr, textfmt.Printable(line))
	}
	return checkLearned(env, text, v.Policy, loaded.guardrails)
}

// load bears failed tests, since the flows that they expect are yet to be learned.
func (c *learnCmd) load(env *Env) (manifest.Verdict, review, error) {
	if c.File != "" {
		return env.loadOne(c.File, c.policyFlags, true)
	}
	if err := (importer.Options{Name: c.Name}).Check(); err != nil {
		return manifest.Verdict{}, review{}, err
	}
	loaded, err := env.loadVerdicts(nil, c.policyFlags, true)
	return manifest.Verdict{}, loaded, err
}

const learnedName = "<output>"

func (c *learnCmd) propose(s *projectSurvey, l logged, guardrails manifest.Guardrails) (manifest.Verdict, error) {
	seen := sets.New[string]()
	for _, c := range l.Accepted {
		seen.Insert(cmp.Or(c.FromPort, c.ToPort).ID, cmp.Or(c.ToPort, c.FromPort).ID)
	}
	text, err := importer.Propose(c.Name, &s.Cloud.Cloud, seen)
	if err != nil {
		return manifest.Verdict{}, err
	}
	docs, err := manifest.Read(learnedName, strings.NewReader(text))
	if err != nil {
		return manifest.Verdict{}, err
	}
	v := docs[0].Check(guardrails)
	if v.Preview.Model == nil {
		return v, fmt.Errorf("cannot propose tiers (%w): tag the ports, or write a policy with the tiers that you want", v.Problems.Of(policy.Error))
	}
	return v, nil
}

// checkLearned reads the output back, as check would.
func checkLearned(env *Env, text []byte, of manifest.Policy, guardrails manifest.Guardrails) error {
	docs, err := manifest.Read(learnedName, bytes.NewReader(text))
	problems := manifest.AsProblems(learnedName, err)
	for _, d := range docs {
		if p, _ := d.Policy(); d.Kind == of.Kind && policyID(p) == policyID(of) {
			problems = append(problems, d.Check(guardrails).Problems...)
		}
	}
	if errs := problems.Of(policy.Error); len(errs) > 0 {
		env.printProblems(env.Stderr, errs)
		return exitNo
	}
	return nil
}
