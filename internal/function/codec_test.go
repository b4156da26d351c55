package function

import (
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/types/known/structpb"
)

func FuzzDecode(f *testing.F) {
	for _, text := range []string{"", "plain", `", "injected": "`, `\u0041\`, "\x00\n\x1f\x7f", "é\u2028😀<&>"} {
		f.Add(text, int64(len(text))<<40)
	}
	f.Fuzz(func(t *testing.T, text string, n int64) {
		if !utf8.ValidString(text) {
			return // Protobuf carries no such string.
		}
		want := map[string]any{
			"key " + text: text,
			"list":        []any{float64(n), -1 / (float64(n) + .5), true, false, nil, []any{}, map[string]any{}, map[string]any{text: []any{text}}},
		}
		s, err := structpb.NewStruct(want)
		if err != nil {
			t.Fatal(err)
		}
		var got map[string]any
		if err := decode(s, &got); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("decode(...): -want, +got:\n%s", diff)
		}
	})
}
