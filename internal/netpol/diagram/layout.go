package diagram

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/d2lang/dagro"
)

// Beyond these a picture is a tangle, and its layout takes long.
const maxLaidBoxes, maxLaidArrows = 60, 120

const maxTries = 24

const nameSize, textSize, lineHeight = 15, 12, 15

type point struct{ x, y float64 }

// A frame is a rectangle, by its centre.
type frame struct {
	point

	w, h float64
}

// A layout has a frame for each box, and a label and a route for each arrow.
type layout struct {
	w, h          float64
	boxes, labels []frame
	routes        [][]point
}

func (d *Diagram) layOut() (*layout, error) {
	if len(d.boxes) > maxLaidBoxes || len(d.arrows) > maxLaidArrows {
		return nil, fmt.Errorf("%w as SVG, with %d boxes and %d arrows where %d and %d fit", ErrTooLarge, len(d.boxes), len(d.arrows), maxLaidBoxes, maxLaidArrows)
	}
	// The layout depends on the order of its input, so a small diagram is worth several tries.
	var best *layout
	for try := range max(1, maxTries-len(d.arrows)/2) {
		l, err := d.layOutFrom(try)
		if err != nil {
			return nil, err
		}
		if best == nil || l.crossings() < best.crossings() {
			best = l
		}
	}
	best.straighten(d.arrows)
	return best, nil
}

// shuffled returns the numbers below n, in an order that is the same in every run.
func shuffled(n, seed int) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	hash := func(i int) []byte {
		sum := sha256.Sum256(fmt.Append(nil, seed, i))
		return sum[:]
	}
	slices.SortFunc(order, func(a, b int) int { return bytes.Compare(hash(a), hash(b)) })
	return order
}

func (d *Diagram) layOutFrom(seed int) (*layout, error) {
	g := dagro.NewGraph(dagro.GraphOptions{Multigraph: true, Compound: true}).
		SetGraph(dagro.Attrs{"rankdir": "TB", "nodesep": 36, "edgesep": 22, "ranksep": 84})
	degree := make([]float64, len(d.boxes))
	for _, a := range d.arrows {
		degree[a.from]++
		degree[a.to]++
	}
	for i, b := range d.boxes {
		// A busy box is wider, to keep the heads of its arrows apart.
		w := max(textWidth(nameSize+1, b.name)+32, textWidth(textSize, b.lines...)+28, 96, 22*degree[i])
		g.SetNode(strconv.Itoa(i), dagro.Attrs{"width": w, "height": float64(38 + lineHeight*len(b.lines))})
	}
	for _, i := range shuffled(len(d.arrows), seed) {
		a := d.arrows[i]
		size := dagro.Attrs{"width": textWidth(textSize, a.label()...) + 10, "height": float64(6 + lineHeight*len(a.label())), "labelpos": "c"}
		g.SetEdge(strconv.Itoa(a.from), strconv.Itoa(a.to), size, strconv.Itoa(i))
	}
	if err := dagro.Layout(g); err != nil {
		return nil, fmt.Errorf("cannot lay out the diagram: %w", err)
	}

	whole := frameOf(g.Graph())
	l := &layout{w: whole.w, h: whole.h}
	for i := range d.boxes {
		l.boxes = append(l.boxes, frameOf(g.Node(strconv.Itoa(i))))
	}
	for i, a := range d.arrows {
		attrs, _ := g.EdgeByArgs(strconv.Itoa(a.from), strconv.Itoa(a.to), strconv.Itoa(i)).(dagro.Attrs)
		points, _ := attrs["points"].([]dagro.Point)
		if len(points) < 3 {
			return nil, fmt.Errorf("cannot lay out the arrow from %s to %s", d.boxes[a.from].name, d.boxes[a.to].name)
		}
		route := make([]point, len(points))
		for j, p := range points {
			route[j] = point{math.Round(p.X), math.Round(p.Y)}
		}
		l.labels, l.routes = append(l.labels, frameOf(attrs)), append(l.routes, route)
	}
	return l, nil
}

func frameOf(label any) frame {
	attrs, _ := label.(dagro.Attrs)
	number := func(key string) float64 {
		n, _ := attrs[key].(float64)
		return math.Round(n)
	}
	return frame{point{number("x"), number("y")}, number("width"), number("height")}
}
