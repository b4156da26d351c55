package neutron

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/gophercloud/gophercloud/v2"
)

// These end a list that a faulty server would never end.
const (
	maxPages = 1000
	maxList  = 2 * maxAnswer
)

// list returns every page of a collection, whose items are under key. Of a next
// link it takes only the marker, so the token stays with the endpoint.
func list[T any](ctx context.Context, c *Client, name, key string, query url.Values) ([]T, error) {
	return listAt[T](ctx, c, collection(name), key, query)
}

func listAt[T any](ctx context.Context, c *Client, r route, key string, query url.Values) ([]T, error) {
	var all []T
	size := 0
	for range maxPages {
		var page map[string]json.RawMessage
		switch err := c.call(ctx, request{method: http.MethodGet, route: r, query: query}, &page); {
		case errors.Is(err, ErrNotFound):
			// What is missing is the last item of the page before, and nothing that the caller named.
			return nil, failure(ErrUnavailable, "%s's list changed while it was being read", r.service)
		case err != nil:
			return nil, err
		}
		if size += len(page[key]); size > maxList {
			return nil, failure(ErrUnanswered, "%s's list is larger than %d MiB", r.service, maxList>>20)
		}
		var items []T
		if json.Unmarshal(page[key], &items) != nil || items == nil {
			return nil, malformed(r.service)
		}
		all = append(all, items...)

		marker, more := nextMarker(page[key+"_links"])
		stuck := marker == "" || marker == query.Get("marker")
		if !more || stuck && len(items) == 0 && len(all) > 0 {
			return all, nil
		}
		if stuck {
			break
		}
		query.Set("marker", marker)
	}
	return nil, malformed(r.service)
}

func nextMarker(raw json.RawMessage) (marker string, more bool) {
	var links []gophercloud.Link
	if raw != nil && json.Unmarshal(raw, &links) != nil {
		return "", true
	}
	for _, l := range links {
		if l.Rel != "next" {
			continue
		}
		if u, err := url.Parse(l.Href); err == nil {
			marker = u.Query().Get("marker")
		}
		return marker, true
	}
	return "", false
}

// queryOf leaves out empty values, which stand for no filter.
func queryOf(filter map[string]string) url.Values {
	query := url.Values{}
	for key, value := range filter {
		if value != "" {
			query.Set(key, value)
		}
	}
	return query
}

// idQueries returns none for no ids, since an empty filter would match everything.
func idQueries(ids []string) []url.Values {
	var queries []url.Values
	for _, chunk := range chunks(slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !IsID(id) })) {
		queries = append(queries, url.Values{"id": chunk})
	}
	return queries
}

// chunks splits distinct values into runs that fit a URL, which Neutron limits to 8 KiB.
func chunks(values []string) [][]string {
	const room, overhead = 6 << 10, len("&device_id=")
	var all [][]string
	left := 0
	for _, v := range slices.Compact(slices.Sorted(slices.Values(values))) {
		size := len(url.QueryEscape(v)) + overhead
		if size > left {
			all, left = append(all, nil), room
		}
		all[len(all)-1], left = append(all[len(all)-1], v), left-size
	}
	return all
}
