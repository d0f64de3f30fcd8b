package tool

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/route"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// Hints tell a client what a call may do.
type Hints struct {
	ReadOnly    bool
	Destructive bool
	Idempotent  bool
	OpenWorld   *bool // nil where the profile does not say
}

// HintsFor returns the hints that a profile states. The others follow from the
// method, and from whether the operation is taken to only read.
func HintsFor(stated profile.Hints, op *openapi.Operation, reads bool) Hints {
	readOnly := statedOr(stated.ReadOnly, reads)
	overwrites := op.Method != "POST" && op.Method != "OPTIONS" && op.Method != "TRACE"
	repeatable := readOnly && op.IsRead() || op.Method == "PUT" || op.Method == "DELETE"
	return Hints{
		ReadOnly:    readOnly,
		Destructive: statedOr(stated.Destructive, !readOnly && overwrites),
		Idempotent:  statedOr(stated.Idempotent, repeatable),
		OpenWorld:   stated.OpenWorld,
	}
}

func statedOr(stated *bool, implied bool) bool {
	if stated != nil {
		return *stated
	}
	return implied
}

// onlyReads reports whether an operation has a method that reads, and a name that says nothing else.
func onlyReads(op *openapi.Operation) bool { return op.IsRead() && !NamesAChange(op) }

// A verb is what a word of an operation's name says about it.
type verb int

const (
	noVerb verb = iota
	// reading is a word such as list.
	reading
	// changing is a word such as delete, which names a change wherever a verb is expected.
	changing
	// maybeChanging is a word such as update, which is as often a noun or a step of a computation.
	maybeChanging
)

func verbOf(word string) verb {
	switch word {
	case "get", "list", "read", "fetch", "retrieve", "return", "show", "find", "search", "query", "describe",
		"check", "view", "preview", "count", "lookup", "inspect", "download", "watch", "validate", "verify":
		return reading
	case "delete", "remove", "destroy", "purge", "erase", "wipe", "truncate", "flush", "reset", "reboot", "restart",
		"shutdown", "poweroff", "kill", "terminate", "exec", "revoke", "cancel", "abort", "disable", "enable",
		"activate", "deactivate", "suspend", "unsuspend", "approve", "reject", "unsubscribe", "uninstall", "logout",
		"rotate", "regenerate", "modify", "rename", "detach", "attach", "portforward", "invalidate", "unlock":
		return changing
	case "create", "add", "update", "set", "edit", "put", "clear", "drop", "start", "stop", "pause", "resume", "send",
		"trigger", "execute", "run", "generate", "install", "upgrade", "rollback", "restore", "subscribe", "proxy",
		"move", "merge", "publish", "deploy", "lock", "ban":
		return maybeChanging
	}
	return noVerb
}

// NamesAChange reports whether the document itself names an operation as a change, as it does
// GET /tasks/{id}/delete. It reads the summary, the operationId and the end of the path.
func NamesAChange(op *openapi.Operation) bool {
	summary := verbOfSummary(op.Summary())
	if summary == reading {
		return false
	}
	id := verbOfID(op)
	path := verbOfPath(op.Path)
	switch {
	case summary == changing, id == changing:
		return true
	case id == reading:
		return false
	case path == changing:
		return true
	}
	// A doubtful word counts when two of the three agree on it, or when it is done to one item.
	doubtful := 0
	for _, v := range []verb{summary, id, path} {
		if v == maybeChanging {
			doubtful++
		}
	}
	return doubtful >= 2 || path == maybeChanging && followsAnItem(op.Path)
}

// verbOfSummary reads the first word, as in "Delete a task" or "Deletes a task".
func verbOfSummary(summary string) verb {
	for word := range words.AsWritten(summary) {
		word = strings.ToLower(word)
		return max(verbOf(word), verbOf(strings.TrimSuffix(word, "s")))
	}
	return noVerb
}

// verbOfID reads the operationId's first word, as in deleteTask, or else its last, as in Tasks_Delete.
func verbOfID(op *openapi.Operation) verb {
	idWords := words.Split(op.ID)
	if len(idWords) == 0 {
		return noVerb
	}
	// A generator puts the method before or after the path's words, which says nothing more than they do.
	last := idWords[len(idWords)-1]
	if idWords[0] == "get" && slices.Contains(words.Split(lastLiteral(op.Path)), last) {
		return noVerb
	}
	if slices.ContainsFunc(idWords, func(word string) bool { return verbOf(word) == reading && word != "get" }) {
		return reading
	}
	if first := verbOf(idWords[0]); first != noVerb {
		return first
	}
	if slices.Contains(idWords, "get") {
		return noVerb
	}
	return verbOf(last)
}

// verbOfPath reads the last literal segment, as in /tasks/{id}/delete, /tasks:purge or /task.delete.
func verbOfPath(path string) verb {
	segment := lastLiteral(path)
	for _, extension := range []string{".json", ".xml", ".php"} {
		segment = strings.TrimSuffix(segment, extension)
	}
	action := segment[strings.LastIndexAny(segment, ":.")+1:]
	return verbOf(words.Fold(action))
}

// lastLiteral returns the last segment that is more than a placeholder, without its placeholders.
func lastLiteral(path string) string {
	for _, segment := range slices.Backward(route.Segments(path)) {
		var literal strings.Builder
		for _, part := range route.Parts(segment) {
			if !part.Placeholder {
				literal.WriteString(part.Text)
			}
		}
		if words.Fold(literal.String()) != "" {
			return literal.String()
		}
	}
	return ""
}

// followsAnItem reports whether the last literal segment comes after a placeholder, as in /pods/{name}/proxy/{path}.
func followsAnItem(path string) bool {
	before := path[:max(0, strings.LastIndex(path, lastLiteral(path)))]
	return strings.HasSuffix(strings.TrimSuffix(before, "/"), "}")
}
