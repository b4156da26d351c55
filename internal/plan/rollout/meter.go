package rollout

import "errors"

// ErrTooLarge says that an edit passes too much traffic between too many tiers to be ordered.
var ErrTooLarge = errors.New("the edit is too large to order")

const (
	// maxSteps is about 20 seconds of the two minutes that Crossplane allows. A step is one look at a tier or at a class of rules.
	maxSteps = 50_000_000
	// stepsPerCheck is how many go by before the meter asks whether the caller has gone.
	stepsPerCheck = 1 << 12
)

// A meter bounds the searches, which alone grow faster than the edit. Like the
// compiler's it counts steps and not time, so that every machine holds the same edits.
type meter struct {
	spent, limit int
	cancelled    func() error
	// err is why the work has stopped.
	err error
}

// spend asks for a step before it is taken.
func (m *meter) spend() bool {
	switch m.spent++; {
	case m.err != nil:
	case m.spent > m.limit:
		m.err = ErrTooLarge
	case m.spent%stepsPerCheck == 1:
		m.err = m.cancelled()
	}
	return m.err == nil
}
