package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	kubeyaml "sigs.k8s.io/yaml"
)

// maxFileMiB holds several of the largest policies, with their managedFields.
const maxFileMiB = 16

// Read returns the documents of a YAML or JSON file, which messages call name. Faults in
// the text come as Problems, beside all the documents that could still be read.
func Read(name string, r io.Reader) ([]Document, error) {
	text, err := ReadText(r, maxFileMiB<<20+1)
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileMiB<<20 {
		return nil, Problems{failure(Position{File: name}, "the file is larger than %d MiB: split it", maxFileMiB)}
	}
	if at, found := findForeignByte(name, text); found {
		return nil, Problems{failure(at, "this is not UTF-8 text: save the file as UTF-8")}
	}

	if countValues(text) > maxValues {
		return nil, Problems{failure(Position{File: name}, "the file has more than about %d values: split it", maxValues)}
	}
	var docs []Document
	in := inspector{sizes: map[*yaml.Node]int{}}
	for _, p := range split(name, text) {
		before := len(in.problems)
		node, object := p.parse(&in)
		if object != nil {
			more, problems := newDocuments(p.origin, node, object)
			for i := range more {
				more[i].flawed, more[i].file = len(in.problems) > before, text
			}
			docs, in.problems = append(docs, more...), append(in.problems, problems...)
		}
		if in.aliased > maxAliasedBytes {
			break
		}
	}
	if len(in.problems) > 0 {
		return docs, in.problems
	}
	return docs, nil
}

// ReadText reads up to limit bytes as UTF-8 with no byte order mark. Windows PowerShell
// writes UTF-16, with one.
func ReadText(r io.Reader, limit int64) ([]byte, error) {
	return io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), limit))
}

// These bound the parsers' memory, which is some 600 bytes for each value. The output of kubectl get stays
// below maxValues up to maxFileMiB, and any object that an API server takes below maxObjectValues.
const maxValues, maxObjectValues = 1_200_000, 500_000

// countValues estimates them from the punctuation that each needs, since the parsers cannot be stopped.
func countValues(text []byte) int {
	// A document costs a parser of its own, and a mapping more than a scalar.
	n := 10 * bytes.Count(text, []byte("\n---"))
	for i, c := range text {
		switch spaced := i+1 == len(text) || text[i+1] <= ' '; {
		case c == '{':
			n += 5
		case c == ',', (c == ':' || c == '?') && spaced:
			n += 2
		case c == '[', c == '-' && spaced:
			n++
		}
	}
	return n
}

func findForeignByte(name string, text []byte) (Position, bool) {
	at := Position{name, 1, 1}
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r == 0 || r == utf8.RuneError && size == 1 {
			return at, true
		}
		if at.Column++; r == '\n' {
			at.Line, at.Column = at.Line+1, 1
		}
		text = text[size:]
	}
	return at, false
}

// A part is the text of one document.
type part struct {
	origin

	text   []byte
	isJSON bool
}

// split cuts a file as kubectl does: into JSON values, or else at each line of ---.
func split(name string, text []byte) []part {
	if parts := splitJSON(name, text); parts != nil {
		return parts
	}
	var parts []part
	from, start, end, lines := origin{file: name}, 0, 0, 0
	for line := range bytes.Lines(text) {
		lines++
		if rest, ok := bytes.CutPrefix(line, []byte("---")); ok {
			if rest = bytes.TrimSpace(rest); len(rest) == 0 || rest[0] == '#' {
				parts = append(parts, part{origin: from, text: text[start:end]})
				from.lines, start = lines, end+len(line)
			}
		}
		end += len(line)
	}
	return append(parts, part{origin: from, text: text[start:]})
}

func splitJSON(name string, text []byte) []part {
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return nil
	}
	var parts []part
	values, from, done := json.NewDecoder(bytes.NewReader(text)), origin{file: name}, 0
	for {
		var value json.RawMessage
		if err := values.Decode(&value); errors.Is(err, io.EOF) {
			return parts
		} else if err != nil {
			return nil // It may be YAML in braces.
		}
		start := int(values.InputOffset()) - len(value)
		from.lines += bytes.Count(text[done:start], []byte("\n"))
		parts, done = append(parts, part{from, value, true}), start
	}
}

// surrogate starts half of a character that JSON writes as two, and YAML cannot read.
var surrogate = regexp.MustCompile(`\\u[dD]([89a-fA-F])`)

// parse reads a document twice: for its positions, and then with kubectl's own parser
// for its values. The object is nil if the document is empty, or cannot be read.
func (p part) parse(in *inspector) (node *yaml.Node, object []byte) {
	text := p.text
	if countValues(text) > maxObjectValues && !bytes.Contains(text, []byte("items")) {
		in.report(p.at(1, 1), "the object has more than about %d values, which no API server takes: split it", maxObjectValues)
		return nil, nil
	}
	if p.isJSON {
		text = surrogate.ReplaceAll(text, []byte(`\u4$1`))
	}
	var root, second yaml.Node
	nodes := yaml.NewDecoder(bytes.NewReader(text))
	err := nodes.Decode(&root)
	if err == nil {
		err = nodes.Decode(&second)
	}
	switch {
	case err == nil:
		in.report(p.of(&second), "kubectl would not read this document: put --- on a line of its own before it, and end lines with LF or CRLF")
		return nil, nil
	case !errors.Is(err, io.EOF):
		in.problems = append(in.problems, p.describe(err))
		return nil, nil
	case len(root.Content) == 0:
		return nil, nil
	}

	node = root.Content[0]
	if !in.inspect(p.origin, node) {
		return nil, nil
	}
	if p.isJSON {
		return node, p.text
	}
	if object, err = kubeyaml.YAMLToJSON(p.text); err != nil {
		in.report(p.of(node), "kubectl could not read this document: %.200s", strings.TrimPrefix(err.Error(), "yaml: "))
		return nil, nil
	}
	if string(object) == "null" {
		return nil, nil
	}
	return node, object
}

// describe places a syntax error, and names its cause where the parser does not.
func (p part) describe(err error) Problem {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return failure(p.at(1, 1), "this is not YAML: %v", err)
	}
	lines := strings.Split(string(p.text), "\n")
	// The parser may trip a line or two after the cause.
	for number := min(load.Mark.Line, len(lines)); number > 0 && number >= load.Mark.Line-2; number-- {
		if column, cause := findSlip(lines[number-1]); cause != "" {
			return failure(p.at(number, column), "%s", cause)
		}
	}
	at := p.at(load.Mark.Line, load.Mark.Column)
	if start := load.ContextMark; start.Line > 0 && start.Line != load.Mark.Line {
		// Such an error is also that of stray text after a value.
		if strings.Contains(load.ContextMsg, "a block") && opensLine(lines, load.Mark) {
			return failure(at, "this line does not fit the block that starts in line %d: check its indentation", p.lines+start.Line)
		}
		return failure(at, "this is not YAML: %s, %s that starts in line %d", load.Message, load.ContextMsg, p.lines+start.Line)
	}
	return failure(at, "this is not YAML: %s", load.Message)
}

// opensLine reports whether only spaces come before a mark.
func opensLine(lines []string, at yaml.Mark) bool {
	return at.Line > 0 && at.Line <= len(lines) && strings.HasPrefix(lines[at.Line-1], strings.Repeat(" ", max(at.Column-1, 0)))
}

// findSlip looks in a line that is not YAML for what editors and web pages leave behind.
func findSlip(line string) (column int, cause string) {
	content := strings.TrimLeft(line, " \t-")
	indent := len(line) - len(content)
	if tab := strings.IndexByte(line[:indent], '\t'); tab >= 0 {
		return tab + 1, "YAML allows no tab here: indent with spaces"
	}
	if before, _, found := strings.Cut(line, "\u00a0"); found && (len(before) == indent || strings.HasSuffix(before, ":")) {
		return utf8.RuneCountInString(before) + 1, "YAML takes this no-break space for a letter: write a plain space"
	}
	switch {
	case strings.HasPrefix(content, "```"):
		return indent + 1, "this is a Markdown code fence: remove the line"
	case strings.HasPrefix(content, "//"):
		return indent + 1, "neither JSON nor YAML has // comments: remove the line"
	}
	return 0, ""
}
