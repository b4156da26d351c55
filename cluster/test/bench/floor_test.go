//go:build bench

package bench

import (
	"context"
	"errors"
	"sync"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
)

func floorInTurn(tr *trial) { floor(tr, 1) }

func floorAtOnce(tr *trial) { floor(tr, len(tr.want)) }

// floor sends the fewest requests that bring the groups about, and checks nothing.
func floor(tr *trial, width int) {
	ctx := tr.t.Context()
	c, err := tr.cloud().Login(ctx)
	tr.must(err)
	errs := make([]error, len(tr.want))
	tr.result.timing = tr.time(func() {
		var wg sync.WaitGroup
		for first := range width {
			wg.Go(func() {
				for i := first; i < len(tr.want); i += width {
					errs[i] = makeGroup(ctx, c, tr.want[i])
				}
			})
		}
		wg.Wait()
		tr.must(errors.Join(errs...))
	})
	tr.result.write = tr.count()
}

func makeGroup(ctx context.Context, c *raw.Client, g group) error {
	made, err := c.CreateEmptyGroup(ctx, raw.Group{Name: g.name})
	if err != nil {
		return err
	}
	_, err = c.CreateRules(ctx, g.rules(made.ID)...)
	return err
}
