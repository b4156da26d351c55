package sim

import (
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

type link struct {
	Rel  string `json:"rel"`
	Href string `json:"href"`
}

type resource interface{ meta() *record }

// A filter reports whether an item matches one value of a query parameter.
type filter[T resource] func(item T, value string) bool

func equals[T resource](field func(T) string) filter[T] {
	return func(item T, value string) bool { return collate(field(item)) == collate(value) }
}

// A listing is one list request.
type listing[T resource] struct {
	key     string // of the reply's body
	items   []T    // a superset of the result, which list may reorder
	filters map[string]filter[T]
	view    func(T) any

	// allowed, if set, drops items after the page has been cut.
	allowed func(T) bool
}

var listControls = []string{"fields", "limit", "marker", "page_reverse", "sort_key", "sort_dir"}

// list filters and pages. Items are always in order of id.
func list[T resource](c *Cloud, r *call, l listing[T]) (reply, error) {
	query := r.URL.Query()
	items, err := l.matching(c, query)
	if err != nil {
		return reply{}, err
	}
	limit, err := c.pageSize(query)
	if err != nil {
		return reply{}, err
	}
	items = page(items, query, limit)
	if l.allowed != nil {
		items = slices.DeleteFunc(items, func(item T) bool { return !l.allowed(item) })
	}
	views := make([]any, len(items))
	for i, item := range items {
		views[i] = c.shape(l.view(item), query["fields"])
	}
	body := object{l.key: views}
	if limit > 0 {
		body[l.key+"_links"] = pageLinks(r, items, limit)
	}
	return ok(body)
}

func (l listing[T]) matching(c *Cloud, query url.Values) ([]T, error) {
	items := l.items
	for _, key := range slices.Sorted(maps.Keys(query)) {
		if slices.Contains(listControls, key) {
			continue
		}
		keep := l.condition(key, query[key])
		if keep == nil || c.hidden[key] {
			return nil, badRequest("['%s'] is invalid attribute for filtering", key)
		}
		items = slices.DeleteFunc(items, func(item T) bool { return !keep(item) })
	}
	return items, nil
}

// condition returns the test for one query parameter, or nil if it is unknown.
func (l listing[T]) condition(key string, values []string) func(T) bool {
	f := l.filters[key]
	switch key {
	case "tags", "tags-any", "not-tags", "not-tags-any":
		wanted := strings.Split(strings.Join(values, ","), ",")
		return func(item T) bool { return matchTags(key, item.meta().Tags, wanted) }
	case "id":
		f = func(item T, v string) bool { return item.meta().ID == v }
	case "project_id", "tenant_id":
		f = func(item T, v string) bool { return item.meta().ProjectID == v }
	case "revision_number":
		f = func(item T, v string) bool { return strconv.Itoa(item.meta().Revision) == v }
	}
	if f == nil {
		return nil
	}
	return func(item T) bool {
		return slices.ContainsFunc(values, func(v string) bool { return f(item, v) })
	}
}

// pageSize returns zero for no limit.
func (c *Cloud) pageSize(query url.Values) (int, error) {
	if len(query["sort_key"]) != len(query["sort_dir"]) {
		return 0, badRequest("The number of sort_keys and sort_dirs must be same")
	}
	for i, key := range query["sort_key"] {
		if key != "id" || query["sort_dir"][i] != "asc" {
			return 0, badRequest("The simulator sorts only by id, ascending")
		}
	}
	limit := 0
	if query.Has("limit") {
		var err error
		if limit, err = strconv.Atoi(query.Get("limit")); err != nil || limit < 0 {
			return 0, invalid("BadRequest", "Bad limit request: Limit must be an integer 0 or greater and not '%s'.", query.Get("limit"))
		}
	}
	if c.maxPage > 0 && (limit == 0 || limit > c.maxPage) {
		return c.maxPage, nil
	}
	return limit, nil
}

func reversed(query url.Values) bool { return strings.EqualFold(query.Get("page_reverse"), "true") }

func page[T resource](items []T, query url.Values, limit int) []T {
	slices.SortFunc(items, func(a, b T) int { return strings.Compare(a.meta().ID, b.meta().ID) })
	if limit == 0 {
		return items
	}
	// An unknown marker is no error: the list starts again.
	marker := query.Get("marker")
	at := slices.IndexFunc(items, func(item T) bool { return item.meta().ID == marker })
	if reversed(query) {
		if at >= 0 {
			items = items[:at]
		}
		return items[max(0, len(items)-limit):]
	}
	items = items[at+1:]
	return items[:min(limit, len(items))]
}

// pageLinks offers a next page whenever this one is full, so the last can be empty.
func pageLinks[T resource](r *call, items []T, limit int) []link {
	links, back := []link{}, reversed(r.URL.Query())
	add := func(rel string, index int) {
		query := r.URL.Query()
		query.Del("marker")
		query.Del("page_reverse")
		if len(items) > 0 {
			query.Set("marker", items[index].meta().ID)
		}
		if rel == "previous" {
			query.Set("page_reverse", "True")
		}
		links = append(links, link{Rel: rel, Href: r.origin() + r.URL.Path + "?" + query.Encode()})
	}
	if len(items) == limit || back {
		add("next", len(items)-1)
	}
	if len(items) == limit || !back {
		add("previous", 0)
	}
	return links
}

// shape cuts a view down to the fields asked for, less those of extensions that
// were left out.
func (c *Cloud) shape(view any, fields []string) any {
	if len(fields) == 0 && len(c.hidden) == 0 {
		return view
	}
	return shaped{view, func(field string) bool {
		return !c.hidden[field] && (len(fields) == 0 || slices.Contains(fields, field))
	}}
}

type shaped struct {
	view any
	keep func(field string) bool
}

// MarshalJSON encodes the fields to keep.
func (s shaped) MarshalJSON() ([]byte, error) {
	whole, err := json.Marshal(s.view)
	if err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(whole, &fields); err != nil {
		return nil, err
	}
	maps.DeleteFunc(fields, func(field string, _ json.RawMessage) bool { return !s.keep(field) })
	return json.Marshal(fields)
}

// tenantsFor returns the tenants whose resources a list may hold.
func (c *Cloud) tenantsFor(r *call) []*tenant {
	if !r.caller.admin() {
		return []*tenant{c.tenant(r.caller.projectID())}
	}
	query := r.URL.Query()
	asked := slices.Concat(query["project_id"], query["tenant_id"])
	var tenants []*tenant
	for id, t := range c.tenants {
		if len(asked) == 0 || slices.Contains(asked, id) {
			tenants = append(tenants, t)
		}
	}
	return tenants
}
