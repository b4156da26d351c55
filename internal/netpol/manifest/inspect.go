package manifest

import "go.yaml.in/yaml/v4"

const (
	// maxAliasedBytes bounds what the aliases of one file stand for.
	maxAliasedBytes = 8 << 20
	// nodeBytes is what a value counts for beside its text.
	nodeBytes = 8
	// maxProblems are more than anyone reads.
	maxProblems = 1000
)

// An inspector finds what the YAML parser lets pass: repeated keys, and aliases that
// stand for too much.
type inspector struct {
	problems Problems
	// sizes has the size of each anchored node that is complete, with its aliases expanded.
	sizes   map[*yaml.Node]int
	aliased int
}

func (in *inspector) report(at Position, format string, args ...any) {
	if len(in.problems) < maxProblems {
		in.problems = append(in.problems, failure(at, format, args...))
	}
}

// inspect reports whether it is safe to expand a document.
func (in *inspector) inspect(o origin, n *yaml.Node) bool {
	_, ok := in.measure(o, n)
	return ok
}

func (in *inspector) measure(o origin, n *yaml.Node) (size int, ok bool) {
	if n.Kind == yaml.AliasNode {
		size, ok = in.sizes[n.Alias]
		if in.aliased += size; !ok {
			in.report(o.of(n), "alias *%s is inside its own anchor: remove it", n.Value)
		} else if ok = in.aliased <= maxAliasedBytes; !ok {
			in.report(o.of(n), "the file's aliases stand for more than %d MiB: use fewer", maxAliasedBytes>>20)
		}
		return size, ok
	}
	size = nodeBytes + len(n.Value)
	for _, child := range n.Content {
		more, ok := in.measure(o, child)
		if !ok {
			return 0, false
		}
		size += more
	}
	if n.Anchor != "" {
		in.sizes[n] = size
	}
	if n.Kind == yaml.MappingNode {
		in.checkKeys(o, n)
	}
	return size, true
}

func (in *inspector) checkKeys(o origin, n *yaml.Node) {
	seen := make(map[string]*yaml.Node, len(n.Content)/2)
	for i := 0; i+1 < len(n.Content); i += 2 {
		key := n.Content[i]
		name := resolve(key).Value
		if first := seen[name]; first != nil {
			in.report(o.of(key), "key %q is already set in line %d: remove one, or join the two", name, o.of(first).Line)
		}
		seen[name] = key
		if !isMerge(key) {
			continue
		}
		// YAML says that a mapping's own key wins, and kubectl's parser that the later one does.
		for _, merged := range mergedBy(n.Content[i+1]) {
			for m := range members(merged) {
				if own := seen[m.key.Value]; own != nil {
					in.report(o.of(own), "kubectl would replace %q with the value that << brings in: put << first", m.key.Value)
				}
			}
		}
	}
}
