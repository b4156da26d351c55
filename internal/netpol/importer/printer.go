package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// A printer writes YAML as the examples do: an item to a line, in flow style and in
// the order of its type's fields. The YAML libraries neither wrap such a line nor keep that order.
type printer struct {
	strings.Builder

	err error
}

const (
	width = 130
	// unbroken is the longest list that is kept on one line.
	unbroken = 80
	// gap is where a line may break. No scalar has it, since they are quoted.
	gap = "\x00"
)

// field writes a key and its value, unless that is empty.
func (p *printer) field(depth int, key string, value any) {
	if text := p.flow(value); text != "null" && text != `""` {
		p.line(depth, key+": "+text)
	}
}

// list writes a key and its items, each after its remarks, which may be nil.
func list[T any](p *printer, depth int, key string, items []T, remarks func(T) []string) {
	if len(items) > 0 {
		p.line(depth, key+":")
	}
	for _, item := range items {
		if remarks != nil {
			for _, text := range remarks(item) {
				p.WriteString(comment(strings.Repeat("  ", depth+1), text))
			}
		}
		p.line(depth+1, "- "+p.flow(item))
	}
}

func (p *printer) line(depth int, text string) {
	indent := strings.Repeat("  ", depth)
	column := len(indent)
	p.WriteString(indent)
	for i, word := range strings.Split(text, gap) {
		switch {
		case i == 0:
		case column+1+len(word) > width:
			p.WriteString("\n" + indent + "   ")
			column = len(indent) + 3
		default:
			word = " " + word
		}
		p.WriteString(word)
		column += len(word)
	}
	p.WriteByte('\n')
}

// flow returns a value's JSON in flow style.
func (p *printer) flow(value any) string {
	data, err := json.Marshal(value)
	p.err = cmp.Or(p.err, err)
	tokens := json.NewDecoder(bytes.NewReader(data))
	tokens.UseNumber()
	return p.next(tokens)
}

func (p *printer) next(tokens *json.Decoder) string {
	token, err := tokens.Token()
	p.err = cmp.Or(p.err, err)
	switch t := token.(type) {
	case nil:
		return "null"
	case string:
		return scalar(t)
	case json.Delim:
		var items []string
		for p.err == nil && tokens.More() {
			item := p.next(tokens)
			if t == '{' {
				item += ": " + p.next(tokens)
			}
			items = append(items, item)
		}
		end, err := tokens.Token()
		p.err = cmp.Or(p.err, err)
		text := fmt.Sprintf("%v%s%v", t, strings.Join(items, ","+gap), end)
		if len(text) <= unbroken {
			return strings.ReplaceAll(text, gap, " ")
		}
		return text
	}
	return fmt.Sprint(token)
}

var (
	// plain are words, IPv4 addresses and ids, which every YAML reader takes for text.
	plain = regexp.MustCompile(`^([A-Za-z][\w./-]*( [\w./-]+)*|\d+(\.\d+){3}(/\d+)?|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})$`)
	// reserved are words that YAML 1.1 does not.
	reserved = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null)$`)
)

func scalar(text string) string {
	if plain.MatchString(text) && !reserved.MatchString(text) {
		return text
	}
	return strconv.Quote(text) // YAML has all of Go's escapes.
}

// comment keeps a user's text on one line, whatever is in it.
func comment(indent, text string) string {
	return indent + "# " + strings.TrimRight(strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text), " ") + "\n"
}
