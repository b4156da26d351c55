package policy

import (
	"encoding/binary"
	"fmt"
	"iter"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// An end is all the sources of a flow, or all its targets.
type end struct {
	tiers []*tier
	peers byFamily[peers]
	// meant are the families in which its names are.
	meant families
	// networks are those of cidrs, and loose are its addresses beside theirs.
	networks []*network
	loose    byFamily[[]traffic.Addresses]
}

// A reading is how a flow takes its endpoints.
type reading struct {
	// families are those in which a name is meant.
	families families
	// strict also leaves out written addresses of other families.
	strict bool
	deny   bool
}

// key is equal for lists that are read alike.
func (how reading) key(endpoints []v1alpha1.Endpoint) string {
	key := make([]byte, 0, 64)
	for _, flag := range []bool{how.families.has(rule.IPv4), how.families.has(rule.IPv6), how.strict, how.deny} {
		key = strconv.AppendBool(key, flag)
	}
	for _, e := range endpoints {
		key = append(binary.AppendUvarint(key, uint64(len(e))), e...)
	}
	return string(key)
}

// resolveEnd reads a list of endpoints. The owner is as in `flow "web"`.
func (c *compiler) resolveEnd(sc *scope, list *field.Path, owner string, how reading, endpoints []v1alpha1.Endpoint) *end {
	if len(endpoints) == 0 {
		c.errorf(list, "%s names nothing here: list a tier, a network or an address, or write \"anywhere\"", owner)
		return &end{}
	}
	if !c.spend(list, stepsPerOperation*len(endpoints)) {
		return &end{}
	}
	key := how.key(endpoints)
	if e, ok := sc.ends[key]; ok {
		return e
	}

	var b endBuilder
	before := c.errors
	for i, endpoint := range endpoints {
		if err := b.add(&c.reporter, sc, strings.TrimSpace(string(endpoint))); err != nil {
			c.errorf(list.Index(i), "in %s, %v", owner, err)
		}
		c.checkHostBits(list, i, string(endpoint))
	}
	if !c.spend(list, b.cost()) {
		return &end{}
	}
	e := b.end(how)
	if c.errors == before {
		sc.ends[key] = e
	}
	return e
}

// An endBuilder sorts endpoints by what they are.
type endBuilder struct {
	tiers            []*tier
	named            []*peer
	written, builtin []traffic.Addresses
	// networks and literals make up written.
	networks []*network
	literals []traffic.Addresses
	// listed has the prefixes of each of written.
	listed []iter.Seq[netip.Prefix]
}

// wordsForAnywhere are what other firewalls call it.
var wordsForAnywhere = []string{"*", "all", "any", "everyone", "internet", "world"}

func (b *endBuilder) add(r *reporter, sc *scope, text string) error {
	builtin, isBuiltin := builtinNetworks[text]
	switch t, n := sc.tiers[text], sc.networks[text]; {
	case t != nil:
		b.tiers = append(b.tiers, t)
	case n != nil && n.peer != nil:
		n.used, b.named = true, append(b.named, n.peer)
	case n != nil:
		n.used, b.written = true, append(b.written, n.addresses)
		b.listed, b.networks = append(b.listed, n.listed), append(b.networks, n)
	case isBuiltin:
		b.builtin = append(b.builtin, builtin)
	case sc.ambiguous[declaration{"network", text}] != [2]string{}:
		return sc.describeAmbiguity(declaration{"network", text})
	case strings.ContainsAny(text, ".:"): // No name has either.
		p, err := parsePrefix(text)
		if err != nil {
			return err
		}
		b.written, b.literals = append(b.written, traffic.AddressesOf(p)), append(b.literals, traffic.AddressesOf(p))
		b.listed = append(b.listed, slices.Values([]netip.Prefix{p}))
	case slices.Contains(wordsForAnywhere, strings.ToLower(text)):
		return fmt.Errorf("%q is not declared: for every address, write %q", text, anywhere)
	case len(sc.tiers) == 0:
		return fmt.Errorf("%q is not a network%s: correct the name, or declare it in %s",
			text, r.suggest(text, maps.Keys(sc.networks), maps.Keys(builtinNetworks)), sc.root.Child("networks"))
	default:
		return fmt.Errorf("%q is not a tier or a network%s: correct the name, or declare it in spec.tiers or spec.networks",
			text, r.suggest(text, maps.Keys(sc.tiers), maps.Keys(sc.networks), maps.Keys(builtinNetworks)))
	}
	return nil
}

// cost is that of the union of the addresses.
func (b *endBuilder) cost() int {
	n := 0
	for _, a := range b.written {
		n += a.Size()
	}
	for _, t := range b.tiers {
		if n += t.virtual.Size(); t.bySubnets {
			n += t.subnets.Size()
		}
	}
	// A network by itself is not copied.
	if len(b.written) == 1 && n == b.written[0].Size() && len(b.builtin) == 0 {
		return n
	}
	return stepsPerRange * n
}

func (b *endBuilder) end(how reading) *end {
	slices.SortFunc(b.tiers, compareTiers)
	b.tiers = slices.Compact(b.tiers)
	e := &end{tiers: b.tiers, meant: how.families, networks: b.networks}
	for _, f := range bothFamilies() {
		var sets, virtual []traffic.Addresses
		var named []*peer
		if how.families.has(f) {
			sets, virtual, named = b.names(f, how.deny)
		}
		loose := slices.Concat(sets, virtual)
		var listed []iter.Seq[netip.Prefix]
		for _, set := range loose {
			listed = append(listed, set.Prefixes())
		}
		if how.families.has(f) || !how.strict {
			sets, listed, loose = append(sets, b.written...), append(listed, b.listed...), append(loose, b.literals...)
		}
		addresses := traffic.UnionOf(narrow(f, sets)...)
		onlyVirtual := traffic.UnionOf(narrow(f, virtual)...).Subtract(addresses)
		if !onlyVirtual.IsEmpty() {
			addresses = addresses.Union(onlyVirtual)
		}
		ps := newPeers(f, addresses, named)
		ps.listed, ps.virtual = listed, onlyVirtual
		*e.peers.in(f), *e.loose.in(f) = ps, narrow(f, loose)
	}
	return e
}

// names returns what the endpoints with no family of their own stand for in one.
func (b *endBuilder) names(f rule.Family, deny bool) (sets, virtual []traffic.Addresses, named []*peer) {
	sets, named = slices.Clone(b.builtin), slices.Clone(b.named)
	for _, t := range b.tiers {
		switch {
		case t.bySubnets && t.peer.hasSubnets(f):
			sets = append(sets, t.subnets)
		// With no subnet in this family it is allowed nothing, yet a Deny still binds it.
		case !t.bySubnets || deny:
			// On OVN a remote group does not hold its members' address pairs.
			if named = append(named, t.peer); !t.virtual.IsEmpty() {
				virtual = append(virtual, t.virtual)
			}
		}
	}
	return sets, virtual, named
}

// narrow leaves each of some sets with its addresses of one family.
func narrow(f rule.Family, sets []traffic.Addresses) []traffic.Addresses {
	for i := range sets {
		sets[i] = sets[i].In(f)
	}
	return sets
}
