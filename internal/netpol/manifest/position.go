package manifest

import (
	"iter"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// An origin is where the text of a document starts.
type origin struct {
	file string
	// lines is the number of lines before it.
	lines int
}

func (o origin) at(line, column int) Position {
	return Position{o.file, o.lines + max(line, 1), max(column, 1)}
}

func (o origin) of(n *yaml.Node) Position { return o.at(n.Line, n.Column) }

// Position returns where a field such as spec.flows[2].to is: at its value if that is
// a scalar, or else at its key. A missing field is at the nearest one around it.
func (d Document) Position(path string) Position {
	if d.node == nil {
		return Position{File: d.origin.file}
	}
	m, _ := find(d.node, path)
	if m.key == nil || m.value.Kind == yaml.ScalarNode && m.value.Value != "" {
		return d.origin.of(m.value)
	}
	return d.origin.of(m.key)
}

// A member is a value, with its key if it is in a mapping.
type member struct{ key, value *yaml.Node }

// find follows a path as far as it leads, and returns the rest of it.
func find(root *yaml.Node, path string) (at member, rest string) {
	at = member{value: root}
	for path != "" {
		next, rest := step(resolve(at.value), path)
		if next.value == nil {
			break
		}
		at, path = next, strings.TrimPrefix(rest, ".")
	}
	return at, path
}

func step(n *yaml.Node, path string) (next member, rest string) {
	if n.Kind == yaml.SequenceNode {
		index, rest, _ := strings.Cut(strings.TrimPrefix(path, "["), "]")
		if i, err := strconv.Atoi(index); err == nil && i >= 0 && i < len(n.Content) {
			return member{value: n.Content[i]}, rest
		}
	}
	// A key may have dots in it, so the longest that fits is taken.
	for m := range members(n) {
		if within(path, m.key.Value) && (next.key == nil || len(m.key.Value) > len(next.key.Value)) {
			next, rest = m, path[len(m.key.Value):]
		}
	}
	return next, rest
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isMerge(key *yaml.Node) bool { return key.Value == "<<" && key.ShortTag() == "!!merge" }

// members yields a mapping's own members, and then those that it merges in.
func members(n *yaml.Node) iter.Seq[member] {
	return func(yield func(member) bool) {
		for queue := []*yaml.Node{n}; len(queue) > 0; queue = queue[1:] {
			n := resolve(queue[0])
			for i := 0; n.Kind == yaml.MappingNode && i+1 < len(n.Content); i += 2 {
				if m := (member{n.Content[i], n.Content[i+1]}); isMerge(m.key) {
					queue = append(queue, mergedBy(m.value)...)
				} else if !yield(m) {
					return
				}
			}
		}
	}
}

// mergedBy returns the mappings that the value of a merge key names.
func mergedBy(value *yaml.Node) []*yaml.Node {
	if value.Kind == yaml.SequenceNode {
		return value.Content
	}
	return []*yaml.Node{value}
}
