package draft

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// leadingGroups is how many groups are sure to get their main resource into a short draft.
const leadingGroups = 5

// resource is the entries that are about one kind of thing, such as all those of deployments.
type resource struct {
	group   string
	entries []*entry
	weight  float64
}

// size counts the resource's operations. One that nobody has described is mostly a stub, and counts for little.
func (r *resource) size() float64 {
	const undescribed = 0.25
	size := 0.0
	for _, e := range r.entries {
		if e.tool.Summary() == "" {
			size += undescribed
		} else {
			size++
		}
	}
	return size
}

// rankResources returns the resources, the main ones first. An API's makers give the most operations
// to what matters most, so a resource weighs by its own number of them, and a little by its group's.
func rankResources(entries []*entry) []*resource {
	groupSize := map[string]int{}
	for _, e := range entries {
		groupSize[e.tool.Group]++
	}
	resources := resourcesOf(entries)
	for _, r := range resources {
		r.weight = r.size() * math.Log(float64(1+groupSize[r.group]))
	}
	slices.SortStableFunc(resources, func(a, b *resource) int { return cmp.Compare(b.weight, a.weight) })

	var leading, others, unreadable []*resource
	isLed := map[string]bool{}
	for _, r := range resources {
		switch {
		case !slices.ContainsFunc(r.entries, (*entry).isOn):
			unreadable = append(unreadable, r)
		case len(leading) < leadingGroups && !isLed[r.group]:
			isLed[r.group] = true
			leading = append(leading, r)
		default:
			others = append(others, r)
		}
	}
	return slices.Concat(leading, others, unreadable)
}

// groupedName is a name within one group.
type groupedName struct {
	group string
	name  string
}

// resourcesOf sorts the entries by the last collection in their paths. Within a resource, short paths come first.
func resourcesOf(entries []*entry) []*resource {
	collections := map[groupedName]bool{}
	for _, e := range entries {
		for _, p := range placesOn(e) {
			if p.hasItems {
				collections[p.name] = true
			}
		}
	}

	var resources []*resource
	byName := map[groupedName]*resource{}
	for _, e := range entries {
		name := resourceName(e, collections)
		if byName[name] == nil {
			byName[name] = &resource{group: name.group}
			resources = append(resources, byName[name])
		}
		byName[name].entries = append(byName[name].entries, e)
	}
	for _, r := range resources {
		slices.SortStableFunc(r.entries, func(a, b *entry) int {
			return a.tool.Operation.Route.Depth() - b.tool.Operation.Route.Depth()
		})
	}
	return resources
}

// place is a fixed segment of a path, named by the way to it.
type place struct {
	name groupedName
	// hasItems says that a placeholder picks from it, as from flows in /flows/{id} and in /flows/name/{name}.
	hasItems bool
}

// placesOn returns the places on an entry's path. Their names leave out the items that the way passes through,
// so that /v1/namespaces/{namespace}/pods and /v1/pods end in the same place, v1/pods.
func placesOn(e *entry) []place {
	const selectors vocabulary = "id name slug tag by_id by_name"
	var places []place
	var way []string
	for _, s := range segmentsOf(e.tool.Operation) {
		last := len(places) - 1
		switch {
		case !s.isPlaceholder && !selectors.has(s.text()):
			way = append(way, s.text())
			places = append(places, place{name: groupedName{e.tool.Group, strings.Join(way, "/")}})
		case s.isPlaceholder && last >= 0 && !places[last].hasItems:
			places[last].hasItems = true
			way = way[:len(way)-1]
		}
	}
	return places
}

// resourceName returns the last collection on an entry's path. A path with none is a resource of its own.
func resourceName(e *entry, collections map[groupedName]bool) groupedName {
	for _, p := range slices.Backward(placesOn(e)) {
		if collections[p.name] {
			return p.name
		}
	}
	return groupedName{e.tool.Group, e.tool.Operation.Path}
}
