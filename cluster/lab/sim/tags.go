package sim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

const maxTags = 50

// tagged finds the resource that a tag route names.
func (c *Cloud) tagged(h func(*call, *record) (reply, error)) handler {
	return func(r *call) (reply, error) {
		kind, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, NetworkPath+"/v2.0/"), "/")
		id := r.PathValue("id")
		var m *record
		switch kind {
		case "security-groups":
			m = recordOf(c.groups, id)
		case "networks":
			m = recordOf(c.networks, id)
		case "ports":
			m = recordOf(c.ports, id)
		}
		switch {
		case c.old || r.Method == http.MethodGet:
		case m == nil:
			return reply{}, errInternal
		case !r.caller.sees(m.ProjectID):
			return reply{}, forbidden("update_security_group:tags")
		}
		if m == nil || !c.reaches(r.caller, m) {
			return reply{}, notFound("TagResourceNotFound", "Resource %s %s could not be found.", strings.ReplaceAll(kind, "-", "_"), id)
		}
		if strings.Contains(r.PathValue("tag"), "/") {
			return reply{}, errNoResource
		}
		return h(r, m)
	}
}

func recordOf[T resource](items map[string]T, id string) *record {
	if item, found := items[id]; found {
		return item.meta()
	}
	return nil
}

// tag returns the tag in the path, less what Neutron takes for a format suffix.
func (r *call) tag() string { return strings.TrimSuffix(r.PathValue("tag"), ".json") }

func (c *Cloud) setTags(r *call, m *record, tags []string) error {
	if len(tags) > maxTags && !c.old {
		return invalid("BadRequest", "Bad request: The number of tags exceed the per-resource limit of %d.", maxTags)
	}
	tags = append([]string{}, tags...)
	slices.SortFunc(tags, func(a, b string) int { return cmp.Or(cmp.Compare(collate(a), collate(b)), cmp.Compare(a, b)) })
	stored := map[string]bool{}
	for i, tag := range tags {
		switch {
		case utf8.RuneCountInString(tag) > maxText:
			return invalid("InvalidInput", "Invalid input for operation: '%s' exceeds maximum length of %d.", tag, maxText)
		case i > 0 && tag == tags[i-1]:
			return invalid("InvalidInput", "Invalid input for operation: Duplicate items in the list: '%s'.", tag)
		case stored[collate(tag)]:
			return conflict("NeutronDbObjectDuplicateEntry", "Failed to create a duplicate Tag: for attribute(s) ['PRIMARY'] with value(s) %s", tag)
		}
		stored[collate(tag)] = true
	}
	if slices.Equal(tags, m.Tags) {
		return nil
	}
	if _, asked := c.wantedRevision(r); asked {
		return errInternal
	}
	if err := storable(tags...); err != nil {
		return err
	}
	m.Tags = tags
	c.touch(m)
	return nil
}

func listTags(_ *call, m *record) (reply, error) { return ok(object{"tags": m.Tags}) }

func (c *Cloud) replaceTags(r *call, m *record) (reply, error) {
	var in struct {
		Tags []string `json:"tags"`
	}
	if err := json.Unmarshal(r.body, &in); err != nil || in.Tags == nil {
		return reply{}, invalid("InvalidInput", "Invalid input for operation: Invalid tags body.")
	}
	if err := c.setTags(r, m, in.Tags); err != nil {
		return reply{}, err
	}
	return ok(in)
}

func (c *Cloud) clearTags(r *call, m *record) (reply, error) {
	return reply{status: http.StatusNoContent}, c.setTags(r, m, nil)
}

func checkTag(r *call, m *record) (reply, error) {
	if !slices.Contains(m.Tags, r.tag()) {
		return reply{}, notFound("TagNotFound", "Tag %s could not be found.", r.tag())
	}
	return noContent()
}

func (c *Cloud) addTag(r *call, m *record) (reply, error) {
	if hasTag(m.Tags, r.tag()) {
		return created(nil)
	}
	return reply{status: http.StatusCreated}, c.setTags(r, m, append(slices.Clone(m.Tags), r.tag()))
}

func (c *Cloud) removeTag(r *call, m *record) (reply, error) {
	rest := slices.DeleteFunc(slices.Clone(m.Tags), func(tag string) bool { return collate(tag) == collate(r.tag()) })
	if len(rest) == len(m.Tags) {
		return checkTag(r, m)
	}
	return reply{status: http.StatusNoContent}, c.setTags(r, m, rest)
}

func hasTag(tags []string, wanted string) bool {
	return slices.ContainsFunc(tags, func(tag string) bool { return collate(tag) == collate(wanted) })
}

// matchTags applies one of the filters tags, tags-any, not-tags and not-tags-any.
func matchTags(filter string, tags, wanted []string) bool {
	n := 0
	for _, tag := range wanted {
		if hasTag(tags, tag) {
			n++
		}
	}
	match := n == len(wanted)
	if strings.HasSuffix(filter, "-any") {
		match = n > 0
	}
	return match != strings.HasPrefix(filter, "not-")
}
