package draft

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// versionWord matches 2, v2 and v1beta1.
var versionWord = regexp.MustCompile(`^v?[0-9]+((alpha|beta)[0-9]*)?$`)

// profileName makes a short name of a document's title.
func profileName(title string) string {
	const (
		mostWords            = 2
		longest              = 24
		filler    vocabulary = "official specification the api apis rest http web openapi swagger for of"
	)
	owner, _, _ := strings.Cut(title, "'s ")
	var kept []string
	for _, word := range asciiWords(owner) {
		saysNothing := filler.has(word) || versionWord.MatchString(word) || slices.Contains(kept, word)
		if !saysNothing && len(kept) < mostWords {
			kept = append(kept, word)
		}
	}
	// Variables are named after the profile, and a variable cannot start with a digit.
	if len(kept) == 0 || unicode.IsDigit(rune(kept[0][0])) {
		kept = slices.Insert(kept, 0, "api")
	}
	name := strings.Join(kept, "-")
	if len(name) > longest {
		name = name[:longest]
	}
	return strings.TrimSuffix(name, "-")
}

// NameRoom returns how long a tool's name can be on a server of this name.
// Clients call a tool mcp__SERVER__NAME, and models take names of 64 characters.
func NameRoom(serverName string) int {
	const longest = 64
	return longest - len("mcp__"+serverName+"__")
}

// nameEntries gives each entry the best of its possible names that no other has, and if it can one within room.
func nameEntries(entries []*entry, room int) {
	// Where two want one name, the entry with the shorter path is the more general, and gets it.
	byDepth := slices.Clone(entries)
	slices.SortStableFunc(byDepth, func(a, b *entry) int {
		return a.tool.Operation.Route.Depth() - b.tool.Operation.Route.Depth()
	})
	taken := map[string]bool{}
	for _, e := range byDepth {
		e.name = freeName(e.tool, taken, room)
		taken[e.name] = true
	}
}

func freeName(t *tool.Tool, taken map[string]bool, room int) string {
	free := slices.DeleteFunc(append(shortNames(t), t.Name), func(name string) bool {
		return taken[name] || !profile.IsToolName(name) || tool.IsOwnName(name)
	})
	for _, name := range free {
		if len(name) <= room {
			return name
		}
	}
	if len(free) > 0 {
		return free[0]
	}
	for n := 2; ; n++ {
		name := strings.ToLower(t.Operation.Method) + "_" + strconv.Itoa(n)
		if !taken[name] {
			return name
		}
	}
}

// shortNames returns names that could stand for a tool's default one, the best first.
func shortNames(t *tool.Tool) []string {
	op := t.Operation
	if strings.ContainsFunc(op.ID+op.Path, func(r rune) bool { return r > unicode.MaxASCII }) {
		return nil
	}
	id := words.Split(op.ID)
	if len(id) == 0 {
		return []string{nameFromRoute(op)}
	}
	own := withoutGeneratorWords(id, op)
	shortest := withoutContext(own, t)
	names := []string{strings.Join(shortest, "_"), strings.Join(own, "_")}
	// Handlers in different parts of an API may share a name, which the start of the path tells apart.
	if segments := segmentsOf(op); len(segments) > 0 {
		names = append(names, strings.Join(own, "_")+"_in_"+segments[0].text())
	}
	return append(names, nameFromRoute(op))
}

// nameFromRoute names an operation that has no id: GET /api/v1/kernels/{kernel_id} is get_kernels_by_id.
func nameFromRoute(op *openapi.Operation) string {
	segments := segmentsOf(op)
	path := fixedWords(segments)
	for len(path) > 1 && (path[0] == "api" || versionWord.MatchString(path[0])) {
		path = path[1:]
	}
	name := append([]string{strings.ToLower(op.Method)}, path...)
	if len(segments) > 0 && segments[len(segments)-1].isPlaceholder {
		name = append(name, "by", lastOf(segments[len(segments)-1].words))
	}
	return strings.Join(name, "_")
}

// withoutGeneratorWords removes what generators add to a handler's name: the path and the method, as in
// read_flow_flows__id__get; the method alone, as in readFlowUsingGET; and the class, as in FlowsController_read.
func withoutGeneratorWords(id []string, op *openapi.Operation) []string {
	method := strings.ToLower(op.Method)
	routeSuffix := append(words.Split(op.Path), method)
	if len(id) > len(routeSuffix) && slices.Equal(id[len(id)-len(routeSuffix):], routeSuffix) {
		return id[:len(id)-len(routeSuffix)]
	}
	if at := indexOfRun(id, []string{"using", method}); at > 0 {
		return id[:at]
	}
	if strings.Contains(op.ID, "Controller_") {
		return withoutRun(id, []string{"controller"})
	}
	return id
}

// withoutContext removes the words that only repeat a tool's versioned group or one of its path's parameters.
// In the group apps_v1, and with {namespace} in the path, listAppsV1NamespacedDeployment is list_deployment.
func withoutContext(id []string, t *tool.Tool) []string {
	group := words.Split(t.Group)
	isIdentifier := !strings.Contains(t.Group, " ")
	if isIdentifier && len(group) > 1 && versionWord.MatchString(lastOf(group)) {
		id = withoutRun(id, group)
	}
	for _, s := range segmentsOf(t.Operation) {
		if s.isPlaceholder && strings.HasSuffix(s.text(), "e") {
			id = withoutRun(id, []string{s.text() + "d"})
		}
	}
	return id
}

// withoutRun removes the first run of these words, as long as a verb and a noun are left.
func withoutRun(list, run []string) []string {
	const fewestWords = 2
	at := indexOfRun(list, run)
	if at < 0 || len(list)-len(run) < fewestWords {
		return list
	}
	return slices.Concat(list[:at], list[at+len(run):])
}

// indexOfRun returns where a run of words starts in a list, or -1.
func indexOfRun(list, run []string) int {
	for at := 0; at+len(run) <= len(list); at++ {
		if slices.Equal(list[at:at+len(run)], run) {
			return at
		}
	}
	return -1
}
