package function

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"google.golang.org/protobuf/types/known/structpb"
)

// decode reads a protobuf object into a Go value. Unlike the SDK's AsObject it
// passes over unknown fields, such as those in a newer provider's status, and
// over managedFields, which are half of a large object.
func decode[T any](s *structpb.Struct, into *T) error {
	return json.Unmarshal(appendObject(make([]byte, 0, 4<<10), without(s, "metadata", "managedFields")), into)
}

// without returns an object less one field of a field, and shares the rest with it.
func without(s *structpb.Struct, parent, name string) *structpb.Struct {
	inner := maps.Clone(s.GetFields()[parent].GetStructValue().GetFields())
	if inner[name] == nil {
		return s
	}
	delete(inner, name)
	outer := maps.Clone(s.GetFields())
	outer[parent] = structpb.NewStructValue(&structpb.Struct{Fields: inner})
	return &structpb.Struct{Fields: outer}
}

// appendObject writes JSON with no reflection, which took a fifth of a large call.
// Keys are sorted, so that a message about them is the same on every run.
func appendObject(out []byte, s *structpb.Struct) []byte {
	keys := make([]string, 0, 16)
	for key := range s.GetFields() {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	out = append(out, '{')
	for i, key := range keys {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendValue(append(appendString(out, key), ':'), s.GetFields()[key])
	}
	return append(out, '}')
}

func appendValue(out []byte, v *structpb.Value) []byte {
	switch k := v.GetKind().(type) {
	case *structpb.Value_StructValue:
		return appendObject(out, k.StructValue)
	case *structpb.Value_ListValue:
		out = append(out, '[')
		for i, item := range k.ListValue.GetValues() {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendValue(out, item)
		}
		return append(out, ']')
	case *structpb.Value_StringValue:
		return appendString(out, k.StringValue)
	case *structpb.Value_NumberValue:
		return strconv.AppendFloat(out, k.NumberValue, 'f', -1, 64)
	case *structpb.Value_BoolValue:
		return strconv.AppendBool(out, k.BoolValue)
	}
	return append(out, "null"...)
}

func appendString(out []byte, s string) []byte {
	for _, c := range []byte(s) {
		if c < ' ' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(s) //nolint:errchkjson // No string fails.
			return append(out, quoted...)
		}
	}
	return append(append(append(out, '"'), s...), '"')
}

// encode is the reverse of decode. It goes by way of a map, because protojson is slower.
func encode[T any](from T) (*structpb.Struct, error) {
	raw, err := json.Marshal(from)
	if err != nil {
		return nil, err
	}
	var fields map[string]any
	if err := json.Unmarshal(raw, &fields); err != nil {
		return nil, err
	}
	return structpb.NewStruct(fields)
}
