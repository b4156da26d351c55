package diagram

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

const margin, titleHeight, legendHeight, headLength = 20, 36, 40, 9

// SVG returns the diagram as a picture that needs no script, style sheet or font.
func (d *Diagram) SVG() (string, error) {
	l, err := d.layOut()
	if err != nil {
		return "", err
	}
	var legend, c canvas
	inner := max(l.w, legend.legend(d), textWidth(nameSize+1, d.title))
	w, h := inner+2*margin, l.h+2*margin+titleHeight+legendHeight

	c.printf(`<svg xmlns="http://www.w3.org/2000/svg" width="%g" height="%g" viewBox="0 0 %[1]g %[2]g" role="img" `+
		`font-family="Helvetica, Arial, 'Liberation Sans', sans-serif" font-size="%d" text-anchor="middle">`, w, h, textSize)
	what, arrows := "Network policy", "Flows"
	if d.live {
		what, arrows = "Security groups of", "Groups"
	}
	c.printf(`<title>%s %s</title>`, what, html.EscapeString(d.title))
	c.printf(`<rect width="%g" height="%g" rx="8" fill="%s"/>`, w, h, paper)
	c.text(point{margin, margin + 12}, ink, heading+leftAligned, d.title)
	c.printf(`<g transform="translate(%g %d)">`, margin+math.Round((inner-l.w)/2), margin+titleHeight)
	for i, a := range d.arrows {
		c.route(a.kind, l.routes[i])
	}
	for i, a := range d.arrows {
		c.label(a, arrows, l.labels[i])
	}
	for i, b := range d.boxes {
		f := l.boxes[i]
		c.shape(b, f)
		c.text(point{f.x, f.y - f.h/2 + 24}, ink, heading, b.name)
		c.text(point{f.x, f.y - f.h/2 + 26 + lineHeight}, faint, "", b.lines...)
	}
	c.printf("</g>\n"+`<g transform="translate(%d %g)">`+"\n%s</g>\n</svg>", margin, h-margin-6, legend.String())
	return c.String(), nil
}

// Attributes of text.
const leftAligned = ` text-anchor="start"`

var heading = fmt.Sprintf(` font-size="%d" font-weight="bold"`, nameSize)

type canvas struct{ strings.Builder }

func (c *canvas) printf(format string, args ...any) { fmt.Fprintf(c, format+"\n", args...) }

func (c *canvas) text(at point, colour, attributes string, lines ...string) {
	for i, line := range lines {
		c.printf(`<text x="%g" y="%g" fill="%s"%s>%s</text>`, at.x, at.y+float64(i*lineHeight), colour, attributes, html.EscapeString(line))
	}
}

func (c *canvas) rect(f frame, radius float64, fill, stroke string) {
	c.printf(`<rect x="%g" y="%g" width="%g" height="%g" rx="%g" fill="%s" stroke="%s" stroke-width="1.5"/>`, f.x-f.w/2, f.y-f.h/2, f.w, f.h, radius, fill, stroke)
}

func (c *canvas) shape(b box, f frame) {
	fill, stroke := b.colours()
	radius := min(f.h/2, 19)
	if b.tier {
		radius = 2
	}
	c.rect(f, radius, fill, stroke)
	if b.stateless {
		c.rect(frame{f.point, f.w - 7, f.h - 7}, 0, "none", stroke)
	}
}

// route draws straight stretches, which are pairs of points, and a curve from each to the next.
func (c *canvas) route(k kind, points []point) {
	var path strings.Builder
	fmt.Fprintf(&path, "M%g %g", points[0].x, points[0].y)
	for i := 1; i < len(points); i++ {
		if p, q := points[i-1], points[i]; p.x != q.x {
			fmt.Fprintf(&path, "C%g %g %g %[2]g %[3]g %[4]g", p.x, (p.y+q.y)/2, q.x, q.y)
		} else if p != q {
			fmt.Fprintf(&path, "V%g", q.y)
		}
	}
	tip := points[len(points)-1]
	c.stroke(k, path.String(), tip, math.Copysign(90, tip.y-points[0].y))
}

// stroke draws a path, and at its tip a head that is turned by so many degrees from pointing right.
func (c *canvas) stroke(k kind, path string, tip point, degrees float64) {
	p, head := pens[k], "M0 0L-9 4.5V-4.5Z"
	if k == deny {
		head = "M-3 -8H-7V8H-3Z"
	}
	c.printf(`<path d="%s" fill="none" stroke="%s" stroke-width="1.5" stroke-dasharray="%s"/>`, path, p.colour, p.dashes)
	c.printf(`<path d="%s" fill="%s" transform="translate(%g %g) rotate(%g)"/>`, head, p.colour, tip.x, tip.y, degrees)
}

func (c *canvas) label(a arrow, noun string, f frame) {
	c.printf(`<g><title>%s: %s</title>`, noun, html.EscapeString(strings.Join(a.flows, ", ")))
	c.rect(f, 4, paper, "none")
	colour, top := pens[a.kind].colour, f.y-f.h/2+lineHeight-1
	if a.kind == allow {
		colour = ink
	}
	c.text(point{f.x, top}, colour, "", a.services...)
	c.text(point{f.x, top + float64(lineHeight*len(a.services))}, faint, ` font-style="italic"`, a.notes...)
	c.printf(`</g>`)
}

// legend explains the marks that the diagram uses, in one row, and returns its width.
func (c *canvas) legend(d *Diagram) float64 {
	x := 0.0
	caption := func(text string) {
		c.text(point{x + 34, 4}, faint, leftAligned, text)
		x += 46 + textWidth(textSize, text)
	}
	tier := "tier"
	if d.live {
		tier = "ports"
	}
	for _, item := range []struct {
		text   string
		sample box
		is     func(box) bool
	}{
		{tier, box{tier: true}, func(b box) bool { return b.tier && !b.open && !b.exposed }},
		{tier + " that may connect to anywhere", box{tier: true, open: true}, func(b box) bool { return b.open && !b.exposed }},
		{"open to the Internet", box{tier: true, exposed: true}, func(b box) bool { return b.exposed }},
		{"stateless", box{tier: true, stateless: true}, func(b box) bool { return b.stateless }},
		{"network", box{}, func(b box) bool { return !b.tier }},
	} {
		if slices.ContainsFunc(d.boxes, item.is) {
			c.shape(item.sample, frame{point{x + 14, 0}, 28, 16})
			caption(item.text)
		}
	}
	for k, p := range pens {
		if slices.ContainsFunc(d.arrows, func(a arrow) bool { return a.kind == kind(k) }) {
			c.stroke(kind(k), fmt.Sprintf("M%g 0h24", x), point{x + 28, 0}, 0)
			caption(p.legend)
		}
	}
	return x
}
