package diagram

// Each picture brings its own paper, so that it reads on a dark page too. No
// meaning rests on colour alone.
const (
	paper = "#ffffff"
	ink   = "#1f2328"
	faint = "#59636e"
)

// A pen draws one kind of arrow.
type pen struct {
	legend, colour string
	// dashes are as in SVG, and dot is the name for them in DOT.
	dashes, dot string
}

var pens = [...]pen{
	allow:    {"allowed", "#3d444d", "none", "solid"},
	oneSided: {"rule on one side only", "#8250df", "7 4", "dashed"},
	deny:     {"denied", "#cf222e", "none", "bold"},
	disabled: {"disabled", "#818b98", "2 4", "dotted"},
	public:   {"from the Internet", "#cf222e", "none", "bold"},
}

func (b box) colours() (fill, stroke string) {
	switch {
	case b.exposed:
		return "#ffe3e0", "#cf222e"
	case b.open:
		return "#fff1d6", "#bc6c00"
	case b.tier:
		return "#ddf0ff", "#0969da"
	}
	return "#f3f4f6", "#818b98"
}
