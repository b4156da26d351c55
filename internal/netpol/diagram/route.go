package diagram

import (
	"cmp"
	"math"
	"slices"
)

// straighten makes each route run straight down, or up, through every row of boxes
// or labels, and bend only between rows. The layout gives one point in each row,
// and a line from point to point would cut the corners of other boxes and labels.
func (l *layout) straighten(arrows []arrow) {
	l.spreadEnds(arrows)
	// rows has half the height of each row, by its centre.
	rows := map[float64]float64{}
	for _, f := range slices.Concat(l.boxes, l.labels) {
		rows[f.y] = max(rows[f.y], f.h/2)
	}
	for i, route := range l.routes {
		last := len(route) - 1
		from, to := l.boxes[arrows[i].from], l.boxes[arrows[i].to]
		down := math.Copysign(1, to.y-from.y)
		out := []point{{route[0].x, from.y + down*from.h/2}, {route[0].x, from.y + down*(rows[from.y]+headLength)}}
		for _, p := range route[1:last] {
			out = append(out, point{p.x, p.y - down*rows[p.y]}, point{p.x, p.y + down*rows[p.y]})
		}
		l.routes[i] = append(out, point{route[last].x, to.y - down*(rows[to.y]+headLength)}, point{route[last].x, to.y - down*to.h/2})
	}
}

// spreadEnds gives the arrows at the top or bottom of a box a place each, in the order in which they arrive.
func (l *layout) spreadEnds(arrows []arrow) {
	type side struct {
		box int
		top bool
	}
	type end struct{ at, next *point }
	sides := map[side][]end{}
	for i, a := range arrows {
		r := l.routes[i]
		for box, e := range map[int]end{a.from: {&r[0], &r[1]}, a.to: {&r[len(r)-1], &r[len(r)-2]}} {
			s := side{box, e.next.y < l.boxes[box].y}
			sides[s] = append(sides[s], e)
		}
	}
	for s, ends := range sides {
		slices.SortStableFunc(ends, func(a, b end) int { return cmp.Compare(a.next.x, b.next.x) })
		b := l.boxes[s.box]
		for i, e := range ends {
			e.at.x = math.Round(b.x - b.w/2 + b.w*float64(i+1)/float64(len(ends)+1))
		}
	}
}

// crossings counts the places where two routes cross, before they are straightened.
func (l *layout) crossings() int {
	side := func(a, b, p point) float64 { return (b.x-a.x)*(p.y-a.y) - (b.y-a.y)*(p.x-a.x) }
	n := 0
	for i, r := range l.routes {
		for _, s := range l.routes[:i] {
			for j := range r[1:] {
				for k := range s[1:] {
					a, b, p, q := r[j], r[j+1], s[k], s[k+1]
					if side(a, b, p)*side(a, b, q) < 0 && side(p, q, a)*side(p, q, b) < 0 {
						n++
					}
				}
			}
		}
	}
	return n
}
