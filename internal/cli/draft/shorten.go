package draft

import (
	"net/http"
	"path"
	"slices"
	"strings"
)

// A draft with at most shortEnough entries is left whole. A longer one gets so many reads and so many writes.
const (
	shortEnough = 100
	mostReads   = 70
	mostWrites  = 40

	// These keep one resource with very many operations from filling the draft.
	mostReadsOfAResource  = 8
	mostWritesOfAResource = 6
)

// shorten returns the entries that a person can read through: all of a small API, and of a large one the
// reads and writes of its main resources. They stay in their order.
func shorten(entries []*entry) []*entry {
	if len(entries) <= shortEnough {
		return entries
	}
	repeated := repeatedViews(entries)
	hasItems := pathsWithItems(entries)
	isUseful := func(e *entry) bool {
		return !repeated[e.tool.Operation.Path] && !isDeprecated(e.tool.Operation)
	}
	isRead := func(e *entry) bool {
		return e.isOn() && isUseful(e)
	}
	isWrite := func(e *entry) bool {
		op := e.tool.Operation
		emptiesCollection := op.Method == http.MethodDelete && hasItems[op.Path]
		mayChangeData := !e.reads || e.held == mayWrite
		return mayChangeData && isUseful(e) && !emptiesCollection && !opensTunnel(op, segmentsOf(op))
	}

	resources := rankResources(entries)
	kept := map[*entry]bool{}
	for _, e := range pick(resources, isRead, mostReadsOfAResource, mostReads) {
		kept[e] = true
	}
	for _, e := range pick(resources, isWrite, mostWritesOfAResource, mostWrites) {
		kept[e] = true
	}
	return slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return !kept[e] })
}

// pick takes the wanted entries of one resource after another, while they fit.
func pick(resources []*resource, isWanted func(*entry) bool, mostOfOne, most int) []*entry {
	var picked []*entry
	for _, r := range resources {
		wanted := slices.DeleteFunc(slices.Clone(r.entries), func(e *entry) bool { return !isWanted(e) })
		if len(wanted) > mostOfOne {
			wanted = wanted[:mostOfOne]
		}
		if len(picked)+len(wanted) > most {
			break
		}
		picked = append(picked, wanted...)
	}
	return picked
}

// pathsWithItems returns the paths that have one placeholder below them, as /pods has /pods/{name}.
func pathsWithItems(entries []*entry) map[string]bool {
	hasItems := map[string]bool{}
	for _, e := range entries {
		op := e.tool.Operation
		parent := path.Dir(op.Path)
		// A path such as /repos/{owner} is an item itself, although /repos/{owner}/{repo} is below it.
		if op.Route.EndsOpen() && !strings.HasSuffix(parent, "}") {
			hasItems[parent] = true
		}
	}
	return hasItems
}

// repeatedViews returns the paths whose GET gives the same named schema as that of the path above,
// as /pods/{name}/status does beside /pods/{name}.
func repeatedViews(entries []*entry) map[string]bool {
	gets := map[string]*entry{}
	for _, e := range entries {
		if e.tool.Operation.Method == http.MethodGet {
			gets[e.tool.Operation.Path] = e
		}
	}
	repeated := map[string]bool{}
	for view, e := range gets {
		parent := gets[path.Dir(view)]
		if parent == nil || parent == e || e.tool.Operation.Route.EndsOpen() {
			continue
		}
		if name := replyName(e); name != "" && name == replyName(parent) {
			repeated[view] = true
		}
	}
	return repeated
}

// replyName returns the name of the schema that an entry's successful reply follows, or "".
func replyName(e *entry) string {
	schemas := e.tool.Replies().Schemas(http.StatusOK)
	if len(schemas) == 0 {
		return ""
	}
	return firstOf(schemas[0].Shape().Names)
}
