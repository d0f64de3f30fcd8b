package profile

import (
	"path"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/route"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// Match selects operations. Every key that is given must hold.
type Match struct {
	Tags    []string `key:"tags" guard:"" doc:"Any of these tags."`
	Methods []string `key:"methods" guard:"" doc:"Any of these methods."`
	Routes  Routes   `key:"routes" guard:"" doc:"Any of these routes, written as in never."`
	IDs     []string `key:"ids" guard:"" doc:"Any of these operationIds; * stands for any text."`
	Except  Routes   `key:"except" guard:"" doc:"None of these routes."`

	// ReadsOnly leaves out the operations that change something. It is set where there is no profile.
	ReadsOnly bool
}

// Selects reports whether an operation matches.
func (m *Match) Selects(id string, tags []string, r route.Route) bool {
	return m.hasTag(tags) && m.hasMethod(r.Method) && m.hasID(id) && m.hasRoute(r)
}

func (m *Match) hasTag(tags []string) bool {
	for _, listed := range m.Tags {
		for _, tag := range tags {
			if strings.EqualFold(tag, listed) || words.Fold(tag) == words.Fold(listed) {
				return true
			}
		}
	}
	return m.Tags == nil
}

func (m *Match) hasMethod(method string) bool {
	for _, listed := range m.Methods {
		if strings.EqualFold(listed, method) {
			return true
		}
	}
	return m.Methods == nil
}

func (m *Match) hasID(id string) bool {
	// The * of path.Match stops at a slash, and an operationId may hold some.
	hideSlashes := func(text string) string { return strings.ReplaceAll(text, "/", "\x00") }
	for _, pattern := range m.IDs {
		if matched, _ := path.Match(hideSlashes(pattern), hideSlashes(id)); matched {
			return true
		}
	}
	return m.IDs == nil
}

func (m *Match) hasRoute(r route.Route) bool {
	if m.Except.Covering(r) != nil {
		return false
	}
	return m.Routes == nil || m.Routes.Covering(r) != nil
}

// Route is a route as a profile writes it.
type Route struct {
	route.Route
	Text string
	At   Place
}

// Routes is a list of routes, such as the never routes.
type Routes []Route

// Covering returns the first of the routes that covers r, or nil.
func (routes Routes) Covering(r route.Route) *Route {
	for i := range routes {
		if routes[i].Covers(r) {
			return &routes[i]
		}
	}
	return nil
}
