package examples

import (
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

func manual(t *testing.T) []string {
	t.Helper()
	return glob(t, "README.md", "CONTRIBUTING.md", "docs/*/*.md")
}

// A page is what the tests need of a Markdown file.
type page struct {
	blocks         []block
	links, anchors []string
}

// A block is a fenced block of YAML.
type block struct {
	line int
	text string
}

var (
	htmlLink    = regexp.MustCompile(`<(?:a|img|source)\s[^>]*?(?:href|src|srcset)="([^"]+)"`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func parsePage(content string) page {
	var p page
	source := []byte(content)
	root := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.FencedCodeBlock:
			if slices.Contains([]string{"yaml", "yml"}, strings.ToLower(string(n.Language(source)))) {
				p.blocks = append(p.blocks, block{1 + strings.Count(content[:n.Info.Segment.Start], "\n"), string(n.Lines().Value(source))})
			}
		case *ast.Link:
			p.links = append(p.links, string(n.Destination))
		case *ast.Image:
			p.links = append(p.links, string(n.Destination))
		case *ast.Heading:
			p.addAnchor(plainText(n, source))
		}
		return ast.WalkContinue, nil
	})
	for _, m := range htmlLink.FindAllStringSubmatch(content, -1) {
		p.links = append(p.links, m[1])
	}
	return p
}

func plainText(node ast.Node, source []byte) string {
	if t, ok := node.(*ast.Text); ok {
		return string(t.Value(source))
	}
	var all strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all.WriteString(plainText(child, source))
	}
	return all.String()
}

// addAnchor names a heading as GitHub does.
func (p *page) addAnchor(heading string) {
	base := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	anchor := base
	for n := 1; slices.Contains(p.anchors, anchor); n++ {
		anchor = fmt.Sprint(base, "-", n)
	}
	p.anchors = append(p.anchors, anchor)
}

// brokenLinks returns a page's relative links that lead to no file or no heading.
func brokenLinks(tree fs.FS, file, content string) []string {
	return slices.DeleteFunc(parsePage(content).links, func(link string) bool {
		u, err := url.Parse(link)
		if err != nil || u.IsAbs() {
			return err == nil
		}
		target := file
		if u.Path != "" {
			target = path.Join(path.Dir(file), u.Path)
		}
		if u.Fragment == "" || path.Ext(target) != ".md" {
			_, err := fs.Stat(tree, target)
			return err == nil
		}
		linked, err := fs.ReadFile(tree, target)
		return err == nil && slices.Contains(parsePage(string(linked)).anchors, u.Fragment)
	})
}

func TestLinksInTheManualResolve(t *testing.T) {
	for _, file := range manual(t) {
		for _, link := range brokenLinks(checkout, file, read(t, file)) {
			t.Errorf("%s: the link %s leads nowhere", file, link)
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	const content = "# `netpol plan`, twice\n# netpol plan twice\n" +
		"[a](#netpol-plan-twice) [b](#netpol-plan-twice-1) [c](../b.md#top) [d](https://example.org/x) `[e](code.md)`\n" +
		"[f](#netpol-plan-twice-2) [g](b.md) [h](../b.md#comment) ![i](x.svg) <img src=\"y.svg\">\n"
	tree := fstest.MapFS{"docs/a.md": {Data: []byte(content)}, "b.md": {Data: []byte("# Top\n```sh\n# comment\n```\n")}}
	want := []string{"#netpol-plan-twice-2", "b.md", "../b.md#comment", "x.svg", "y.svg"}
	if diff := cmp.Diff(want, brokenLinks(tree, "docs/a.md", content)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
