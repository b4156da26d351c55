package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Extend returns the document's whole file with more items in some lists of its spec. Each
// addition is YAML: a key, and its items. Comments stay, and so do the other documents.
func (d Document) Extend(additions ...string) ([]byte, error) {
	if strings.Join(additions, "") == "" {
		return d.file, nil
	}
	var out bytes.Buffer
	parts := split(d.origin.file, d.file)
	for _, p := range parts {
		text := p.text
		if p.origin == d.origin {
			var err error
			if text, err = d.extendPart(text, additions); err != nil {
				return nil, fmt.Errorf("cannot add to %s: %w", d.origin.file, err)
			}
		}
		if out.Len() > 0 {
			out.WriteString("---\n")
		}
		if out.Write(text); len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
			out.WriteByte('\n')
		}
	}
	return out.Bytes(), nil
}

func (d Document) extendPart(text []byte, additions []string) ([]byte, error) {
	var root yaml.Node
	if err := yaml.Unmarshal(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), &root); err != nil {
		return nil, err
	}
	spec := valueOf(unfoldTo(root.Content[0], d.node), "spec")
	if spec == nil || spec.Kind != yaml.MappingNode || valueOf(spec, "<<") != nil {
		return nil, errors.New("its spec comes from an anchor: write it out")
	}
	spec.Style = 0
	for _, addition := range slices.DeleteFunc(additions, func(text string) bool { return text == "" }) {
		var more yaml.Node
		if err := yaml.Unmarshal([]byte(addition), &more); err != nil {
			return nil, err
		}
		key, items := more.Content[0].Content[0], more.Content[0].Content[1]
		switch list := valueOf(spec, key.Value); {
		case list == nil:
			spec.Content = append(spec.Content, key, items)
		case list.Anchor != "":
			return nil, fmt.Errorf("its %s have an anchor, so others would change too: remove it", key.Value)
		default:
			*list = yaml.Node{Kind: yaml.SequenceNode, Content: slices.Concat(resolve(list).Content, items.Content), HeadComment: cmp.Or(list.HeadComment, list.LineComment), FootComment: list.FootComment}
		}
	}
	return yaml.Dump(&root, yaml.WithV3Defaults(), yaml.WithIndent(2), yaml.WithLineWidth(-1), yaml.WithCompactSeqIndent(false))
}

// unfoldTo returns the mapping that is where another parse had one. It gives all around that the block style, which has room for comments.
func unfoldTo(n, twin *yaml.Node) *yaml.Node {
	if n.Kind == yaml.MappingNode && n.Line == twin.Line && n.Column == twin.Column {
		n.Style = 0
		return n
	}
	for _, child := range n.Content {
		if found := unfoldTo(child, twin); found != nil {
			n.Style = 0
			return found
		}
	}
	return nil
}

func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; mapping != nil && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return nil
}
