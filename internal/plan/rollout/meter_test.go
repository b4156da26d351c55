package rollout

import (
	"context"
	"errors"
	"reflect"
	"testing"
)

// A search that was cut short has held back too little, so its step must never be taken.
func TestWorkThatStopsGivesNoStep(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	searches := 0
	stopping := func(e Edit) Step {
		whole := &meter{limit: maxSteps, cancelled: t.Context().Err}
		step, _ := next(e, whole)
		for limit := range whole.spent {
			if got, err := next(e, &meter{limit: limit, cancelled: t.Context().Err}); !errors.Is(err, ErrTooLarge) || !reflect.DeepEqual(got, Step{}) {
				t.Fatalf("with %d steps of %d: got %+v and the error %v", limit, whole.spent, got, err)
			}
		}
		if whole.spent > 0 {
			searches++
			if got, err := Next(e, cancelled.Err); !errors.Is(err, context.Canceled) || !reflect.DeepEqual(got, Step{}) {
				t.Fatalf("after the caller has gone: got %+v and the error %v", got, err)
			}
		}
		return step
	}
	if _, cut := cuts(t, seeded(1), stopping, fields("web=t0 app=t1 web>app:80"), fields("web=t0 api=t1 web>api:80")); len(cut) > 0 || searches == 0 {
		t.Errorf("%d steps needed a search, and the edit cut %v", searches, cut)
	}
}
