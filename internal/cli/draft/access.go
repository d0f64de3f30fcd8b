package draft

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// Variable is one that a draft reads.
type Variable struct {
	Name, Description string
	// Optional says that calls are made without it while it is unset.
	Optional bool

	isSecret bool
}

// identifier returns the ASCII words of a text in lower case.
func identifier(text string) []string {
	return strings.FieldsFunc(strings.Join(words.Split(text), " "), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
}

// variableName returns a name that no variable of the draft has yet.
func (d *Draft) variableName(purpose string) string {
	parts := strings.Split(d.name, "-")
	for _, word := range identifier(purpose) {
		if !slices.Contains(parts, word) {
			parts = append(parts, word)
		}
	}
	stem := strings.ToUpper(strings.Join(parts, "_"))
	name := stem
	for n := 2; slices.ContainsFunc(d.Variables, func(v Variable) bool { return v.Name == name }); n++ {
		name = stem + "_" + strconv.Itoa(n)
	}
	return name
}

// declare adds a variable, and returns a reference to it.
func (d *Draft) declare(purpose string, v Variable) string {
	v.Name = d.variableName(purpose)
	d.Variables = append(d.Variables, v)
	return "${" + v.Name + "}"
}

func (d *Draft) secret(purpose, description string) string {
	return d.declare(purpose, Variable{Description: description, isSecret: true})
}

// isReference reports whether a text is only variables, without defaults, which could be credentials.
func isReference(text string) bool {
	matches, _ := regexp.MatchString(`^(\$\{\w+\}:?)+$`, text)
	return matches
}

// header returns a header's value for the file. One that may be a credential becomes a variable.
func (d *Draft) header(name, given string) string {
	word, rest, _ := strings.Cut(given, " ")
	if !slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(word)) || rest == "" {
		word, rest = "", given
	}
	if isReference(strings.TrimSpace(rest)) || profile.OnlyChoosesFormat(name) && !strings.Contains(given, ":-") {
		return given
	}
	description := "The value of the " + name + " header"
	if word != "" {
		description = "What follows " + word + " in the " + name + " header"
	}
	return strings.TrimSpace(word + " " + d.secret(strings.TrimPrefix(strings.ToLower(name), "x-"), description))
}

// address returns a URL for the file, with a variable for each part that may be a credential.
func (d *Draft) address(purpose, given string) string {
	if isReference(given) {
		return given
	}
	scheme, rest, _ := strings.Cut(given, "://")
	rest, _, _ = strings.Cut(rest, "#")
	rest, query, _ := strings.Cut(rest, "?")
	host, _, _ := strings.Cut(rest, "/")
	at := strings.LastIndexByte(host, '@') + 1
	user, place := rest[:at], rest[at:]
	if strings.Contains(given, ":-") || place == "" || redact.New(redact.Rules{}).Text(place) != place || profile.WithoutPathKeys(place) != place {
		return d.secret(purpose, "The whole "+purpose+", which may hold a credential")
	}
	if user != "" && !isReference(user[:at-1]) {
		user = d.secret(purpose+" login", "The user:password in the "+purpose) + "@"
	}
	pairs := strings.FieldsFunc(query, func(r rune) bool { return r == '&' })
	for i, pair := range pairs {
		if key, text, found := strings.Cut(pair, "="); !found && !isReference(pair) {
			pairs[i] = d.secret(purpose+" query", "A part of the query in the "+purpose)
		} else if found && !profile.OnlyChoosesFormat(key) && !isReference(text) {
			pairs[i] = key + "=" + d.secret(purpose+" "+key, "The value of "+key+" in the "+purpose)
		}
	}
	return strings.TrimSuffix(scheme+"://"+user+place+"?"+strings.Join(pairs, "&"), "?")
}

// server returns the document's server without what may be a credential.
func server(document *openapi.Document) string {
	if u := document.Server(); u.Host != "" {
		return literal(strings.TrimSuffix((&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String(), "/"))
	}
	return ""
}

// preference ranks a scheme: a token before a password, and a header before the query, which gets logged.
func preference(s openapi.Scheme) int {
	switch {
	case s.Kind == "bearer":
		return 0
	case s.Kind == "basic":
		return 3
	case s.In != openapi.InHeader:
		return 4
	case strings.EqualFold(s.Name, "Authorization"):
		return 1
	}
	return 2
}

// chooseSchemes returns few schemes with which every tool can be called. Those that a header covers count as met.
func chooseSchemes(schemes []openapi.Scheme, tools []*tool.Tool, headers []Header) map[string]bool {
	byID, met, chosen := map[string]openapi.Scheme{}, map[string]bool{}, map[string]bool{}
	var each [][]string
	for _, s := range schemes {
		byID[s.ID], each = s, append(each, []string{s.ID})
		met[s.ID] = s.In == openapi.InHeader && slices.ContainsFunc(headers, func(h Header) bool { return strings.EqualFold(h.Name, s.Name) })
	}
	cost := func(ids []string) (total int) {
		for _, id := range ids {
			if !met[id] {
				total += 10 + preference(byID[id])
			}
		}
		return total
	}
	for _, t := range tools {
		alternatives, stated := t.Operation.Security()
		if !stated {
			alternatives = slices.Clone(each)
		}
		alternatives = slices.DeleteFunc(alternatives, func(ids []string) bool {
			return len(ids) == 0 || slices.ContainsFunc(ids, func(id string) bool { return byID[id].Kind == "" })
		})
		if len(alternatives) > 0 {
			for _, id := range slices.MinFunc(alternatives, func(a, b []string) int { return cmp.Compare(cost(a), cost(b)) }) {
				chosen[id], met[id] = chosen[id] || !met[id], true
			}
		}
	}
	return chosen
}

// describe returns a word for a scheme's credential, and what it is.
func describe(s openapi.Scheme) (purpose, description string) {
	switch {
	case s.Kind == "bearer":
		return "token", "A bearer token"
	case s.Kind == "basic":
		return "login", "A user and password, as user:password"
	case strings.EqualFold(s.Name, "Authorization"):
		return "authorization", "The whole Authorization header, with any word such as Bearer or token"
	}
	return strings.TrimPrefix(strings.ToLower(remark(s.Name)), "x-"), fmt.Sprintf("The key that goes in the %s as %s", remark(string(s.In)), remark(s.Name))
}
