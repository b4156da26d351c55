package monitoring

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"

	"github.com/provider-neutron/provider-neutron/cluster/lab/scrape"
)

// Prometheus's parser would bring in all of Prometheus. These read queries in which
// every selector has braces, and Check refuses any word that they leave.
var (
	selector = regexp.MustCompile(`(\w+)\{([^}]*)\}(?:\[\w+\])?`)
	matcher  = regexp.MustCompile(`(\w+)(=~|!~|!=|=)"([^"]*)"`)
	grouping = regexp.MustCompile(`\bby \(([^)]*)\)`)
	call     = regexp.MustCompile(`\w+\s*\(|\bor\b`)
	word     = regexp.MustCompile(`[a-zA-Z_]\w*`)
)

// Check returns an error for each metric, label or label value of the query that
// the scrapes lack. They are given by job.
func (q Query) Check(scrapes map[string]scrape.Metrics) error {
	var errs []error
	have := map[string]bool{}
	for _, s := range selector.FindAllStringSubmatch(q.Expr, -1) {
		labels, err := find(scrapes, s[1], matcher.FindAllStringSubmatch(s[2], -1))
		if err != nil {
			return fmt.Errorf("%s: %w", q.Source, err)
		}
		for name := range labels {
			have[name] = true
		}
	}
	rest := selector.ReplaceAllString(q.Expr, "")
	for _, g := range grouping.FindAllStringSubmatch(rest, -1) {
		kept := word.FindAllString(g[1], -1)
		for _, name := range kept {
			if !have[name] {
				errs = append(errs, fmt.Errorf("%s: there is no label %q to group by", q.Source, name))
			}
		}
		maps.DeleteFunc(have, func(name string, _ bool) bool { return !slices.Contains(kept, name) })
	}
	for _, name := range q.Shown {
		if !have[name] {
			errs = append(errs, fmt.Errorf("%s: the result has no label %q to show", q.Source, name))
		}
	}
	if left := word.FindString(call.ReplaceAllString(grouping.ReplaceAllString(rest, ""), "")); left != "" {
		errs = append(errs, fmt.Errorf("%s: cannot check %q: give each selector a job", q.Source, left))
	}
	return errors.Join(errs...)
}

// find returns the labels of a series that a selector matches.
func find(scrapes map[string]scrape.Metrics, metric string, matchers [][]string) (map[string]string, error) {
	i := slices.IndexFunc(matchers, func(m []string) bool { return m[1] == "job" })
	if i < 0 {
		return nil, fmt.Errorf("%s names no job", metric)
	}
	job := matchers[i][3]
	all := seriesOf(scrapes[job], job, metric)
	if len(all) == 0 {
		return nil, fmt.Errorf("the job %q has no metric %s", job, metric)
	}
	for _, m := range matchers {
		name, op, value := m[1], m[2], m[3]
		// Each of several values must occur. The codes of a failing cloud need not.
		for each := range strings.SplitSeq(value, "|") {
			if !slices.ContainsFunc(all, func(labels map[string]string) bool {
				got, ok := labels[name]
				return ok && (name == "code" || got == each || op == "=~" && whole(each).MatchString(got))
			}) {
				return nil, fmt.Errorf("%s has no series with %s=%q", metric, name, each)
			}
		}
	}
	return all[0], nil
}

// seriesOf returns the labels of each series that Prometheus would store under a name.
func seriesOf(m scrape.Metrics, job, metric string) []map[string]string {
	family, suffix := m[metric], ""
	for _, s := range []string{"_bucket", "_count", "_sum"} {
		if base, ok := strings.CutSuffix(metric, s); ok && m[base].GetType() == dto.MetricType_HISTOGRAM {
			family, suffix = m[base], s
		}
	}
	if family.GetType() == dto.MetricType_HISTOGRAM && suffix == "" {
		return nil
	}
	var all []map[string]string
	for _, series := range family.GetMetric() {
		labels := map[string]string{"job": job, "instance": ""}
		if suffix == "_bucket" {
			labels["le"] = ""
		}
		for _, l := range series.GetLabel() {
			labels[l.GetName()] = l.GetValue()
		}
		all = append(all, labels)
	}
	return all
}
