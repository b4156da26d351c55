package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/clients/cloudconfig"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// requestTimeout leaves time to list a project that has many thousands of rules.
const requestTimeout = 2 * time.Minute

// cloudFlags are those of every command that can read a cloud.
type cloudFlags struct {
	Cloud          string `aliases:"os-cloud" help:"Entry of clouds.yaml to read from. The default is OS_CLOUD, or else the OS_* variables." placeholder:"NAME"`
	CloudRegion    string `aliases:"os-region-name" help:"Region of the cloud (OS_REGION_NAME)." name:"region" placeholder:"NAME"`
	CloudInterface string `aliases:"os-interface" help:"Endpoint to use: public, internal or admin (OS_INTERFACE)." name:"interface" placeholder:"NAME"`
}

// A cloud is a login. Commands only read through it.
type cloud struct {
	*neutron.Client
	neutron.Session
}

// A shownProject is in the output because a forgotten OS_* variable can choose another.
type shownProject struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Region string `json:"region,omitempty"`
}

func (c *cloud) shown() *shownProject { return &shownProject{c.ProjectID, c.ProjectName, c.Region} }

func (p *shownProject) String() string {
	text := fmt.Sprintf("Project %q (%s)", p.Name, p.ID)
	if p.Region != "" {
		text += " in " + p.Region
	}
	return text
}

// localRemedies replace the ways out that the client words for a ProviderConfig.
var localRemedies = strings.NewReplacer(
	"add it to the Secret and set spec.caBundleKey", "set cacert or OS_CACERT",
	"set spec.region", "set --region or OS_REGION_NAME",
)

func (e *Env) namesCloud(flags cloudFlags) bool {
	return flags.Cloud != "" || e.Getenv("OS_CLOUD") != "" || e.Getenv("OS_AUTH_URL") != ""
}

// connect logs in as the openstack client would.
func (e *Env) connect(ctx context.Context, flags cloudFlags) (*cloud, error) {
	creds, err := cloudconfig.Find(cloudconfig.Choice{Cloud: flags.Cloud, Region: flags.CloudRegion, Interface: flags.CloudInterface}, e.Getenv)
	if err != nil {
		return nil, err
	}
	client, err := neutron.New(creds, requestTimeout)
	if err != nil {
		return nil, err
	}
	defer e.progress("Logging in")()
	session, err := client.Login(ctx)
	if err != nil {
		return nil, errors.New(localRemedies.Replace(err.Error()))
	}
	return &cloud{client, session}, nil
}

// A project is a cloud's inventory, and the login that read it.
type project struct {
	*secgroup.Cloud

	login *cloud
	// notes say what could not be read.
	notes []string
}

func (e *Env) inventory(ctx context.Context, login *cloud, projectID string) (project, error) {
	defer e.progress("Reading ports and groups")()
	read, errServers, err := login.Inventory(ctx, projectID)
	if err != nil {
		return project{}, err
	}
	p, hidden := project{Cloud: read, login: login}, sets.New[string]()
	if errServers != nil {
		p.notes = append(p.notes, fmt.Sprintf("Servers are not named: %v.", errServers))
	}
	for _, port := range read.Ports {
		maps.Copy(hidden, port.Groups)
	}
	if hidden = hidden.Difference(sets.KeySet(read.Groups)); len(hidden) > 0 {
		p.notes = append(p.notes, fmt.Sprintf("Ports carry groups that this login cannot read, and which may allow more: %s.", textfmt.Summarize(sets.List(hidden))))
	}
	return p, nil
}
