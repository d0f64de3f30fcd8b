package route

import "strings"

// operators are the characters that RFC 6570 puts around a placeholder's names.
const operators = "+#./;?&*"

// Part is literal text, or a placeholder's name.
type Part struct {
	Text        string
	Placeholder bool
}

// Parts splits a template into literal text and placeholders.
func Parts(template string) []Part {
	var parts []Part
	for template != "" {
		before, rest, _ := strings.Cut(template, "{")
		name, after, closed := strings.Cut(rest, "}")
		if !closed {
			return append(parts, Part{Text: template})
		}
		if before != "" {
			parts = append(parts, Part{Text: before})
		}
		parts = append(parts, Part{Text: name, Placeholder: true})
		template = after
	}
	return parts
}

// Split returns a template's path and its fixed query. It drops the fragment, and
// an RFC 6570 expression such as {?page}, whose names are declared as parameters.
func Split(template string) (path, query string) {
	template = strings.ReplaceAll(template, "?}", "}") // Some frameworks write an optional segment as {id?}.
	end := strings.IndexAny(template, "?#")
	if end < 0 {
		return template, ""
	}
	if path, isExpression := strings.CutSuffix(template[:end], "{"); isExpression {
		return path, ""
	}
	query, _, _ = strings.Cut(template[end:], "#")
	query, _, _ = strings.Cut(query, "{&")
	return template[:end], strings.TrimPrefix(query, "?")
}

// Variables returns the names in an RFC 6570 template, such as id and page in /tasks/{id}{?page}.
func Variables(template string) []string {
	var names []string
	for _, part := range Parts(template) {
		if part.Placeholder {
			names = append(names, strings.Split(strings.Trim(part.Text, operators), ",")...)
		}
	}
	return names
}

// Segments returns the segments of a template's path that are not empty, with :name written as {name}.
func Segments(template string) []string {
	path, _ := Split(template)
	segments := strings.FieldsFunc(path, isSlash)
	for i, segment := range segments {
		name, hasColon := strings.CutPrefix(segment, ":")
		// In a segment such as :{verb}, the colon is text.
		if hasColon && !strings.ContainsAny(name, "{}") {
			segments[i] = "{" + name + "}"
		}
	}
	return segments
}

func isSlash(r rune) bool { return r == '/' }
