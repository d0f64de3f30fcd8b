package paging

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// links is what a Link header (RFC 8288) says.
type links struct {
	// more is no if the header links to other pages, but to no next one.
	more answer
	next string
	// hasOthers says that some link is not about paging.
	hasOthers bool
}

func readLinks(values []string) links {
	var found links
	// Each link starts with "<". Commas cannot part them, since a URL may hold some.
	for _, link := range strings.Split(strings.Join(values, ","), "<")[1:] {
		target, parameters, _ := strings.Cut(link, ">")
		for relation := range strings.FieldsSeq(linkParameter(parameters, "rel")) {
			switch {
			case relation == "next" && linkParameter(parameters, "results") != "false":
				found.more = yes
				found.next = target
			case slices.Contains([]string{"next", "prev", "previous", "first", "last"}, relation):
				if found.more == unknown {
					found.more = no
				}
			default:
				found.hasOthers = true
			}
		}
	}
	return found
}

// linkParameter returns a parameter's value in lower case, from text such as `; rel="next"; title=x,`.
func linkParameter(parameters, name string) string {
	for parameter := range strings.SplitSeq(strings.ToLower(parameters), ";") {
		key, value, _ := strings.Cut(parameter, "=")
		if strings.TrimSpace(key) == name {
			return strings.Trim(value, "\", \t")
		}
	}
	return ""
}

// OnlyLinksPages reports whether a Link header holds links to other pages and nothing else.
func OnlyLinksPages(values []string) bool {
	found := readLinks(values)
	return found.more != unknown && !found.hasOthers
}

// stepToURL returns the step that makes the call's query that of a next page's URL. The URL itself is
// never fetched: the next call is an ordinary one, through the same tool and its guards.
func (c *call) stepToURL(text string) step {
	noWayOn := step{more: yes}
	target, err := url.Parse(text)
	if err != nil {
		return noWayOn
	}
	// A pair that cannot be read is left out, and the rest is judged without it.
	sent, _ := url.ParseQuery(c.page.Query)
	wanted, _ := url.ParseQuery(strings.ReplaceAll(target.RawQuery, ";", "%3B"))
	d := c.compareQueries(sent, wanted)
	if !d.leadsOn() {
		return noWayOn
	}
	// Links often leave a filter out, so only a position that the new one replaces is taken back.
	for _, a := range d.absent {
		if roleOf(a.Key).isPosition() {
			d.changes.Add(a.Name, jsontree.NewNull())
		}
	}
	return step{changes: d.changes, more: yes, isFirm: !slices.ContainsFunc(d.changedRoles, role.counts)}
}

// A difference is how a next page's query differs from the call's.
type difference struct {
	changes *jsontree.Node
	// absent are the optional arguments that the call has and the link lacks.
	absent []*tool.Argument
	// changedRoles are those of the parameters in changes, and lostRoles those of the ones that cannot be sent.
	changedRoles, lostRoles []role
}

// leadsOn reports whether the changes fetch the next page, and not this one again.
func (d difference) leadsOn() bool {
	if slices.Contains(d.lostRoles, cursor) || slices.Contains(d.lostRoles, afterItem) {
		return false
	}
	if slices.ContainsFunc(d.changedRoles, role.isPosition) {
		return true
	}
	// No change is known to be the position. One of them must be it, provided that nothing else could be.
	isNoSize := func(r role) bool { return r != pageSize }
	return slices.ContainsFunc(d.changedRoles, isNoSize) && !slices.ContainsFunc(d.lostRoles, isNoSize)
}

func (c *call) compareQueries(sent, wanted url.Values) difference {
	d := difference{changes: jsontree.NewObject()}
	for i := range c.tool.Arguments {
		a := &c.tool.Arguments[i]
		if a.In != openapi.InQuery {
			continue
		}
		value := argumentIn(wanted, a)
		if value == nil && argumentIn(sent, a) != nil && !a.Required {
			d.absent = append(d.absent, a)
		}
		if value != nil && !jsontree.Equal(value, argumentIn(sent, a)) && !c.isSecret(a, a.Key, value.Text()) {
			d.changes.Add(a.Name, fitted(a.Schema, value))
		}
	}
	for key, values := range wanted {
		if slices.Equal(values, sent[key]) || wanted.Get(key) == "" {
			continue
		}
		a := c.argumentFor(key)
		role := roleOf(key)
		if a != nil && a.Name == c.tool.Entry.Paging.Argument {
			role = cursor
		}
		switch {
		case a != nil && d.changes.Get(a.Name) != nil:
			d.changedRoles = append(d.changedRoles, role)
		case !c.isSecret(a, key, wanted.Get(key)) || role.isPosition():
			d.lostRoles = append(d.lostRoles, role)
		case words.Fold(key) == "token":
			d.lostRoles = append(d.lostRoles, cursor) // it may be a credential, or the page's token
		}
	}
	return d
}

func (c *call) isSecret(a *tool.Argument, parameter, value string) bool {
	return holdsMarker(value) || c.page.IsSecret != nil && c.page.IsSecret(a, parameter, value)
}

// argumentFor returns the argument that a query's key, such as page or page[number], belongs to, or nil.
func (c *call) argumentFor(key string) *tool.Argument {
	for i := range c.tool.Arguments {
		a := &c.tool.Arguments[i]
		if a.In != openapi.InQuery {
			continue
		}
		if key == a.Key || isDeepObject(a) && strings.HasPrefix(key, a.Key+"[") {
			return a
		}
	}
	return nil
}

func isDeepObject(a *tool.Argument) bool { return a.Parameter.Style == "deepObject" }

// argumentIn reads an argument back from a query, as text. It returns nil if the query lacks it.
func argumentIn(query url.Values, a *tool.Argument) *jsontree.Node {
	if isDeepObject(a) {
		return deepObjectIn(query, a.Key)
	}
	values := slices.DeleteFunc(slices.Clone(query[a.Key]), func(value string) bool { return value == "" })
	switch {
	case len(values) == 0:
		return nil
	case len(values) > 1:
		return jsontree.NewTexts(values)
	case a.Schema.Simplified().Is(schema.Array) && !a.Parameter.Explode:
		return jsontree.NewTexts(strings.Split(values[0], ","))
	}
	return jsontree.NewString(values[0])
}

func deepObjectIn(query url.Values, name string) *jsontree.Node {
	object := jsontree.NewObject()
	for _, key := range slices.Sorted(maps.Keys(query)) {
		rest, isInside := strings.CutPrefix(key, name+"[")
		field, deeper, _ := strings.Cut(rest, "]")
		if isInside && deeper == "" {
			object.Add(field, jsontree.NewString(query.Get(key)))
		}
	}
	if len(object.Fields()) == 0 {
		return nil
	}
	return object
}
