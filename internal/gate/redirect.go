package gate

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/route"
)

const notAsJudged = "it leads elsewhere than the request that was confirmed, or that the rules judged"

// Redirect judges a redirect to one of the API's own origins, whose routes start at the escaped path base.
// An open redirect would otherwise lead a call anywhere. Its error is a [Refusal].
func (d *Decision) Redirect(method string, target *url.URL, base string) error {
	j := newJudge(d.request)
	path, isBelowBase := cutBase(target.EscapedPath(), base)
	if isBelowBase {
		d.checkPath(j, method, path, true)
	} else {
		d.checkNever(j, method, readings(path))
	}
	isOwnRoute := d.ownRoute().Matches(method, route.AsSent(path))
	if isOwnRoute {
		d.checkSamePath(j, path)
	}
	sent, _ := url.ParseQuery(d.request.Query)
	query := target.Query()
	j.checkAddedParameters(sent, query)
	// The page that shows the result of a write has parameters of its own.
	repeatsWrite := !j.tool.Hints.ReadOnly && method != "GET"
	if isOwnRoute || repeatsWrite {
		j.checkDroppedParameters(sent, query)
		j.checkSameQuery(sent, query)
	}
	if j.reasons != nil {
		return j.reasons
	}
	return nil
}

// cutBase returns an escaped path without the base path, and whether it starts with that.
func cutBase(path, base string) (string, bool) {
	prefix := route.AsSent(base)
	segments := route.AsSent(path)
	if len(segments) < len(prefix) || !slices.Equal(segments[:len(prefix)], prefix) {
		return path, false
	}
	escaped := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	return "/" + strings.Join(escaped[len(prefix):], "/"), true
}

// checkSamePath refuses the tool's own route with other values, where a guard or a person has judged the values.
func (d *Decision) checkSamePath(j *judge, path string) {
	if slices.Equal(route.AsSent(path), route.AsSent(d.request.Path)) {
		return
	}
	if j.rules.GuardPath() {
		j.refuse("it changes a value in the path, which the profile guards")
	}
	if j.tool.JudgesValues() {
		j.refuse(notAsJudged)
	}
}

// checkSameQuery refuses any change to the query of a request that rules or a person have judged.
func (j *judge) checkSameQuery(sent, query url.Values) {
	if !j.tool.JudgesValues() {
		return
	}
	// Credentials are added to the query after the gate, and a redirect may repeat them.
	asked := maps.Clone(query)
	maps.DeleteFunc(asked, func(name string, _ []string) bool {
		return !sent.Has(name) && j.tool.IsReserved(openapi.InQuery, name)
	})
	if !maps.EqualFunc(sent, asked, slices.Equal) {
		j.refuse(notAsJudged)
	}
}

// checkAddedParameters holds what a redirect adds to the query to the guards.
func (j *judge) checkAddedParameters(sent, query url.Values) {
	for _, name := range slices.Sorted(maps.Keys(query)) {
		for _, value := range query[name] {
			if !slices.Contains(sent[name], value) {
				added := request.Field{In: openapi.InQuery, Name: name, Value: jsontree.NewString(value)}
				j.checkControlCharacters(added)
				j.checkGuards(added)
			}
		}
		changesHidden := j.tool.Hides(name) && !slices.Equal(sent[name], query[name])
		if changesHidden || strings.EqualFold(asPHPReads(name), "_method") {
			j.refuseField(name)
		}
	}
}

// checkDroppedParameters refuses a redirect that loses a fixed or required parameter.
func (j *judge) checkDroppedParameters(sent, query url.Values) {
	for _, name := range slices.Sorted(maps.Keys(sent)) {
		isDropped := !query.Has(name) || query.Get(name) == "" && sent.Get(name) != ""
		if isDropped && (j.tool.Hides(name) || j.mustArrive(name)) {
			j.refuse("it drops %s, which the profile needs", shown(name))
		}
	}
}

func (j *judge) mustArrive(parameter string) bool {
	for place := range j.rules.MustArrive {
		if place.In == openapi.InQuery && field.Parse(place.Name()).IsSetBy(parameter) {
			return true
		}
	}
	return false
}
