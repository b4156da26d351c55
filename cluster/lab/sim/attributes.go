package sim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const maxText = 255

// attributes are one resource as a client sent it. They stay untyped because
// Neutron's answer depends on the JSON type of each value.
type attributes map[string]any

// A schema says which attributes a request may carry.
type schema struct {
	name     string   // the key of the body
	required []string // in a POST
	fixed    []string // allowed in a POST only
	mutable  []string // allowed in a POST and a PUT
	readOnly []string
}

var recordAttributes = []string{"id", "revision_number", "created_at", "updated_at"}

func (r *call) decode() (attributes, error) {
	var body attributes
	d := json.NewDecoder(bytes.NewReader(r.body))
	d.UseNumber()
	if err := d.Decode(&body); err != nil {
		return nil, invalid("MalformedRequestBody", "Malformed request body: Cannot understand JSON.")
	}
	return body, nil
}

// readOne returns the single resource of a request.
func (c *Cloud) readOne(r *call, s schema) (attributes, error) {
	body, err := r.decode()
	if err != nil {
		return nil, err
	}
	return c.admit(r, s, body[s.name])
}

// readMany returns the resources of a POST, and whether they came as a list.
func (c *Cloud) readMany(r *call, s schema) (items []attributes, bulk bool, err error) {
	body, err := r.decode()
	if err != nil {
		return nil, false, err
	}
	list, bulk := body[s.name+"s"].([]any)
	if !bulk {
		list = []any{body[s.name]}
	}
	if len(list) == 0 {
		return nil, true, badRequest("Resources required")
	}
	for _, v := range list {
		a, err := c.admit(r, s, v)
		if err != nil {
			return nil, bulk, err
		}
		items = append(items, a)
	}
	return items, bulk, nil
}

// admit checks the names of the attributes. In a POST it settles project_id.
func (c *Cloud) admit(r *call, s schema, v any) (attributes, error) {
	a, isObject := v.(map[string]any)
	if !isObject {
		return nil, badRequest("Unable to find '%s' in request body", s.name)
	}
	post := r.Method == http.MethodPost
	var unknown []string
	for _, key := range slices.Sorted(maps.Keys(a)) {
		fixed := key == "project_id" || key == "tenant_id" || slices.Contains(s.required, key) || slices.Contains(s.fixed, key)
		readOnly := slices.Contains(recordAttributes, key) || slices.Contains(s.readOnly, key)
		switch {
		case c.hidden[key] || (!fixed && !readOnly && !slices.Contains(s.mutable, key)):
			unknown = append(unknown, key)
		case post && readOnly:
			return nil, badRequest("Attribute '%s' not allowed in POST", key)
		case !post && (readOnly || fixed):
			return nil, badRequest("Cannot update read-only attribute %s", key)
		}
	}
	if len(unknown) > 0 {
		return nil, badRequest("Unrecognized attribute(s) '%s'", strings.Join(unknown, ", "))
	}
	if !post {
		return a, nil
	}
	for _, key := range s.required {
		if _, sent := a[key]; !sent {
			return nil, badRequest("Failed to parse request. Required attribute '%s' not specified", key)
		}
	}
	return a, attributes(a).settleProject(r.caller)
}

func (a attributes) settleProject(caller *token) error {
	owner := caller.projectID()
	if err := cmp.Or(a.text("tenant_id", &owner), a.text("project_id", &owner)); err != nil {
		return err
	}
	if !caller.sees(owner) {
		return badRequest("Specifying 'project_id' or 'tenant_id' other than the authenticated project in request requires admin privileges")
	}
	a["project_id"] = owner
	return nil
}

func (a attributes) projectID() string { return python(a["project_id"]) }

// text sets *into if the attribute was sent.
func (a attributes) text(key string, into *string) error {
	v, sent := a[key]
	if !sent {
		return nil
	}
	s, isString := v.(string)
	if !isString {
		return badRequest("Invalid input for %s. Reason: '%s' is not a valid string.", key, python(v))
	}
	if utf8.RuneCountInString(s) > maxText {
		return badRequest("Invalid input for %s. Reason: '%s' exceeds maximum length of %d.", key, s, maxText)
	}
	*into = s
	return nil
}

// flag sets *into if the attribute was sent.
func (a attributes) flag(key string, into *bool) error {
	v, sent := a[key]
	if !sent {
		return nil
	}
	switch strings.ToLower(python(v)) {
	case "true", "1":
		*into = true
	case "false", "0":
		*into = false
	default:
		return invalid("InvalidInput", "Invalid input for operation: '%s' cannot be converted to boolean.", python(v))
	}
	return nil
}

// python spells a JSON value as Neutron's messages do.
func python(v any) string {
	switch v {
	case nil:
		return "None"
	case true:
		return "True"
	case false:
		return "False"
	}
	return fmt.Sprint(v)
}

// storable fails as the database does on text that needs four bytes for a
// character: its tables are three-byte utf8.
func storable(texts ...string) error {
	for _, s := range texts {
		if strings.ContainsFunc(s, func(r rune) bool { return r > 0xFFFF }) {
			return errInternal
		}
	}
	return nil
}

// collate returns the form in which the database compares text: blind to case,
// accents and trailing spaces.
func collate(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToUpper(r)
	}, norm.NFD.String(strings.TrimRight(s, " ")))
}
