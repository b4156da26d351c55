package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	api "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/netpol/importer"
	"github.com/provider-neutron/provider-neutron/internal/netpol/manifest"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

type importCmd struct {
	cloudFlags

	Files []string `arg:"" help:"OpenTofu or Terraform state, or objects of provider-openstack or ORC; - is standard input. With none, the cloud is read." name:"file" optional:""`

	Group []string `help:"Import this group. Repeat it for more. The default is all but the project's default group." placeholder:"NAME|ID" sep:"none"`
	Tag   []string `help:"Import only groups with this tag. Repeat it to require more."                               placeholder:"TAG"     sep:"none"`

	As        importer.Form `default:"xr"       enum:"xr,claim,resources"   help:"What to write: xr, claim, or resources for plain SecurityGroups."`
	Name      string        `default:"imported" help:"Name of the policy."`
	Namespace string        `help:"Namespace of what is written." placeholder:"NAME" short:"n"`

	ProviderConfig        string `help:"Use this ProviderConfig."                               placeholder:"NAME" xor:"config"`
	ClusterProviderConfig string `help:"Use this ClusterProviderConfig, instead of \"default\"." placeholder:"NAME" xor:"config"`
}

func (*importCmd) Help() string {
	return `Prints observe-only manifests that stand for exactly the rules that exist, so that taking the groups over writes no rule. What it leaves out or doubts goes to standard error and into a comment. Given files and --cloud, it takes the groups from the files and their contents from Neutron.

Examples:

  netpol import --cloud prod --tag team-shop --name shop -n shop > policy.yaml
  netpol import --cloud prod --group web --group db --as resources
  tofu show -json | netpol import - --cloud prod --name shop
  kubectl get secgroupv2s,secgrouprulev2s -A -o yaml | netpol import - --as claim`
}

func (c *importCmd) Run(ctx context.Context, e *Env) error {
	options := importer.Options{Form: c.As, Name: c.Name, Namespace: c.Namespace}
	if c.ProviderConfig != "" {
		options.Config = &v1alpha1.ProviderConfigReference{Kind: api.ProviderConfigKind, Name: c.ProviderConfig}
	} else if c.ClusterProviderConfig != "" {
		options.Config = &v1alpha1.ProviderConfigReference{Kind: api.ClusterProviderConfigKind, Name: c.ClusterProviderConfig}
	}
	if err := options.Check(); err != nil {
		return err
	}
	source, err := c.source(ctx, e)
	if err != nil {
		return err
	}
	result, err := importer.Import(source, options)
	if err != nil {
		return err
	}
	if _, err := io.WriteString(e.Stdout, result.YAML); err != nil {
		return err
	}
	for _, note := range result.Notes {
		fmt.Fprintln(e.Stderr, e.painter(e.Stderr).paint(yellow, "note:"), textfmt.Printable(note))
	}
	summary := fmt.Sprintf("Imported groups: %d, rules: %d", result.Groups, result.Rules)
	if c.As != importer.Resources {
		summary += fmt.Sprintf(", flows: %d", result.Flows)
	}
	fmt.Fprintln(e.Stderr, summary)
	return nil
}

func (c *importCmd) source(ctx context.Context, e *Env) (importer.Source, error) {
	if len(c.Files) == 0 {
		live, err := e.projectSource(ctx, c.cloudFlags)
		if err != nil {
			return live, err
		}
		return live.Select(c.Group, c.Tag)
	}
	recorded, err := e.recordedSource(c.Files)
	if err == nil {
		recorded, err = recorded.Select(c.Group, c.Tag)
	}
	if err != nil {
		return recorded, err
	}
	// OS_CLOUD alone does not count: it may well be set for another project.
	if c.Cloud == "" {
		return recorded.Unsettled()
	}
	live, err := e.projectSource(ctx, c.cloudFlags)
	if err != nil {
		return live, err
	}
	return recorded.Settle(live)
}

// projectSource reads the groups that the login's project owns.
func (e *Env) projectSource(ctx context.Context, flags cloudFlags) (importer.Source, error) {
	var s importer.Source
	conn, err := e.connect(ctx, flags)
	if err != nil {
		return s, err
	}
	done := e.progress("Reading security groups")
	groups, err := conn.ListGroups(ctx, neutron.Query{ProjectID: conn.ProjectID})
	done()
	if err != nil {
		return s, fmt.Errorf("cannot list security groups: %w", err)
	}
	for _, g := range groups {
		s.Groups = append(s.Groups, importer.Group{Group: *g.Model()})
	}
	return s, nil
}

// recordedSource reads states and objects. A rule may be in another file than its group.
func (e *Env) recordedSource(paths []string) (importer.Source, error) {
	var records importer.Records
	var idle []string
	for _, path := range paths {
		before := records.Len()
		if err := e.readRecords(path, &records); err != nil {
			return importer.Source{}, manifest.AsProblems(fileName(path), fileError(fileName(path), err))
		}
		if records.Len() == before {
			idle = append(idle, fileName(path)+" has no security group and no rule, so nothing is imported from it")
		}
	}
	if records.Len() == 0 {
		return importer.Source{}, errors.New("found no security group in the files: pass a state, the output of `tofu show -json`, or objects of provider-openstack or ORC. " +
			"For any other tool, pass --cloud and no file")
	}
	s := records.Source()
	s.Notes = append(s.Notes, idle...)
	return s, nil
}

// maxStateBytes is far more than a manifest may have, since a state holds much else.
const maxStateBytes = 256 << 20

func (e *Env) readRecords(path string, into *importer.Records) error {
	in, err := e.open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	data, err := manifest.ReadText(in, maxStateBytes+1)
	switch {
	case err != nil:
		return err
	case len(data) > maxStateBytes:
		return fmt.Errorf("the file is larger than %d MiB: import from the cloud instead", maxStateBytes>>20)
	case importer.IsState(data):
		return into.AddState(data)
	}
	docs, err := manifest.Read(fileName(path), bytes.NewReader(data))
	for i := 0; err == nil && i < len(docs); i++ {
		err = into.AddObject(docs[i].JSON)
	}
	return err
}
