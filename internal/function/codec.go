package function

import (
	"encoding/json"
	"maps"

	"google.golang.org/protobuf/types/known/structpb"
)

// decode reads a protobuf object into a Go value. Unlike the SDK's AsObject it
// passes over unknown fields, such as those in a newer provider's status, and
// over managedFields, which are half of a large object.
func decode[T any](s *structpb.Struct, into *T) error {
	raw, err := json.Marshal(without(s, "metadata", "managedFields").AsMap())
	if err != nil {
		return err
	}
	return json.Unmarshal(raw, into)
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

// encode is the reverse of decode. Both go by way of a map: with protojson, the largest
// policy's call takes longer than its target.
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
