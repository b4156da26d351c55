package neutron

import (
	"context"
	"net/url"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Extensions returns the aliases of the cloud's extensions. It asks once for each token.
func (c *Client) Extensions(ctx context.Context) (sets.Set[string], error) {
	t, err := c.auth.token(ctx)
	if err != nil {
		return nil, err
	}
	if t.extensions.Load() == nil {
		found, err := list[struct{ Alias string }](ctx, c, "extensions", "extensions", url.Values{})
		if err != nil {
			return nil, err
		}
		aliases := sets.New[string]()
		for _, e := range found {
			aliases.Insert(e.Alias)
		}
		t.extensions.Store(&aliases)
	}
	return *t.extensions.Load(), nil
}
