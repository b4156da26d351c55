package credentials

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxNodes is room for several hundred clouds. It bounds the decoder, whose work
// grows with each alias and with the square of a mapping's size.
const maxNodes = 20_000

const byteOrderMark = "\uFEFF"

var errTooLarge = errors.New("it is too large, counting what its aliases stand for: keep only the cloud to use")

// unmarshal decodes YAML or JSON. No error quotes the text.
func unmarshal(data []byte, out any) error {
	root, err := tree(bytes.TrimPrefix(data, []byte(byteOrderMark)))
	if err != nil {
		return malformed(err)
	}
	budget := maxNodes
	if err := inspect(root, &budget); err != nil {
		return err
	}
	return malformed(root.Decode(out))
}

// tree gives JSON its own parser, as YAML's refuses some of its escapes and tabs.
func tree(data []byte) (*yaml.Node, error) {
	if !json.Valid(data) {
		root := &yaml.Node{}
		return root, yaml.Unmarshal(data, root)
	}
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	return jsonTree(d)
}

func jsonTree(d *json.Decoder) (*yaml.Node, error) {
	token, err := d.Token()
	n := &yaml.Node{Kind: yaml.SequenceNode}
	switch token {
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}, err
	case json.Delim('{'):
		n.Kind = yaml.MappingNode
	case json.Delim('['):
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: fmt.Sprint(token)}, nil
	}
	for d.More() {
		child, err := jsonTree(d)
		if err != nil {
			return nil, err
		}
		n.Content = append(n.Content, child)
	}
	_, err = d.Token()
	return n, err
}

// inspect refuses what the decoder would choke on or misread.
func inspect(n *yaml.Node, budget *int) error {
	if *budget--; *budget < 0 {
		return errTooLarge
	}
	if n.Alias != nil {
		return inspect(n.Alias, budget)
	}
	// The decoder would drop the first word of a password that starts with "!".
	if n.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(n.Tag, "!!") {
		return fmt.Errorf(`a value%s starts with "!", which YAML reads as a tag: quote it`, near(n.Line))
	}
	keys := map[string]bool{}
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 {
			if keys[child.Value] {
				return fmt.Errorf("a key%s is repeated: keep one", near(child.Line))
			}
			keys[child.Value] = true
		}
		if err := inspect(child, budget); err != nil {
			return err
		}
	}
	return nil
}

func near(line int) string {
	if line == 0 {
		return ""
	}
	return fmt.Sprintf(" near line %d", line)
}

var lineNumber = regexp.MustCompile(`^yaml: (?:unmarshal errors:\s+)?line ([1-9]\d*):`)

// malformed keeps only the line number: the parser's own text quotes values.
func malformed(err error) error {
	if err == nil {
		return nil
	}
	where := ""
	if m := lineNumber.FindStringSubmatch(err.Error()); m != nil {
		where = " near line " + m[1]
	}
	return fmt.Errorf("it is not a valid clouds.yaml or JSON object%s: look for tabs, stray commas and wrong indentation, and quote the password", where)
}
