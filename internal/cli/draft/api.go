package draft

import (
	"bytes"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/cli/setting"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/origin"
)

// apiSection writes where the API is and as whom it is called, and after that any other settings that were given.
type apiSection struct {
	out       bytes.Buffer
	variables variables
	document  *openapi.Document
	// baseURL is where calls go, as the section says it.
	baseURL string
	login   Login

	givenSpec string
	givenURL  string
	overlays  []string
	// headers are keyed by their names in lower case, so that the last of a name counts.
	headers map[string]Setting
	// credentials are keyed by the names of security schemes, and others by their dotted keys.
	credentials map[string]string
	others      map[string][]string
}

func newAPISection(profileName string, document *openapi.Document, settings []Setting) *apiSection {
	a := &apiSection{
		variables:   variables{prefix: strings.Split(profileName, "-")},
		document:    document,
		headers:     map[string]Setting{},
		credentials: map[string]string{},
		others:      map[string][]string{},
	}
	for _, s := range settings {
		header, isHeader := strings.CutPrefix(s.Key, "api.headers.")
		scheme, isCredential := strings.CutPrefix(s.Key, "api.credentials.")
		switch {
		case s.Key == "api.spec":
			a.givenSpec = s.Value
		case s.Key == "api.url":
			a.givenURL = strings.TrimSpace(s.Value)
		case s.Key == "api.overlays":
			a.overlays = append(a.overlays, s.Value)
		case isHeader:
			a.headers[strings.ToLower(header)] = Setting{Key: header, Value: s.Value}
		case isCredential:
			a.credentials[scheme] = s.Value
		default:
			a.others[s.Key] = append(a.others[s.Key], s.Value)
		}
	}
	return a
}

func (a *apiSection) printf(format string, args ...any) {
	fmt.Fprintf(&a.out, format, args...)
}

// write writes the section, with the credentials that these entries need.
func (a *apiSection) write(entries []*entry) {
	a.printf("\napi:\n")
	a.writeDocument()
	a.writeBaseURL()
	a.writeHeaders()
	a.writeCredentials(entries)
	a.writeOthers()
}

func (a *apiSection) writeDocument() {
	spec := a.givenSpec
	if origin.IsURL(spec) || hasFallback(spec) {
		spec = a.variables.url("document URL", spec)
	}
	a.printf("  spec: %s\n", scalar(spec))
	if len(a.overlays) > 0 {
		a.printf("  overlays:\n")
	}
	for _, overlay := range a.overlays {
		a.printf("    - %s\n", scalar(overlay))
	}
}

func (a *apiSection) writeBaseURL() {
	if a.givenURL != "" {
		a.baseURL = a.variables.url("base URL", a.givenURL)
		a.printf("  url: %s\n", scalar(a.baseURL))
		return
	}
	server := a.document.Server()
	path := strings.TrimSuffix(server.Path, "/")
	if server.Host == "" {
		description := "Where the API is, as in https://host" + comment(path)
		a.baseURL = a.variables.declare("url", Variable{Description: description})
		a.printf("  url: %s  # the document does not say where the API is\n", scalar(a.baseURL))
		return
	}
	if path == "" {
		path = a.basePathOfDocument(server.Host)
	}
	// The server's login and query are left behind, since they may be credentials.
	own := escapeVariables((&url.URL{Scheme: server.Scheme, Host: server.Host, Path: path}).String())
	if origin.IsURL(a.givenSpec) {
		// A fetched document can change, and must not be able to send the credentials elsewhere.
		a.baseURL = a.variables.url("base URL", own)
		a.printf("  url: %s  # from the document; the credentials go here\n", scalar(a.baseURL))
		return
	}
	a.baseURL = own
	a.printf("  # url: %s  # the document's own, which is used unless this is set\n", scalar(own))
}

// basePathOfDocument finds a base path that the document does not state, if the document lists its own route.
// One that was fetched from /v1/sys/openapi and lists GET /sys/openapi has its paths under /v1.
func (a *apiSection) basePathOfDocument(host string) string {
	fetched, ok := origin.Parse(a.givenSpec)
	if !ok || fetched.Host != host {
		return ""
	}
	ownRoute := ""
	for _, op := range a.document.Operations {
		isOwn := op.IsRead() && strings.HasPrefix(op.Path, "/") && strings.HasSuffix(fetched.Path, op.Path)
		if isOwn && op.Path != "/" && len(op.Path) > len(ownRoute) {
			ownRoute = op.Path
		}
	}
	if ownRoute == "" {
		return ""
	}
	return strings.TrimSuffix(fetched.Path, ownRoute)
}

func (a *apiSection) writeHeaders() {
	if len(a.headers) > 0 {
		a.printf("  headers:\n")
	}
	for _, key := range slices.Sorted(maps.Keys(a.headers)) {
		header := a.headers[key]
		a.printf("    %s: %s\n", scalar(header.Key), scalar(a.variables.header(header.Key, header.Value)))
	}
}

// writeOthers writes dotted keys as nested mappings. In sorted order the keys of one mapping stand together,
// and those of api, which is open already, come first.
func (a *apiSection) writeOthers() {
	open := []string{"api"}
	for _, key := range slices.Sorted(maps.Keys(a.others)) {
		steps := strings.Split(key, ".")
		parents := steps[:len(steps)-1]
		shared := 0
		for shared < len(open) && shared < len(parents) && open[shared] == parents[shared] {
			shared++
		}
		for depth := shared; depth < len(parents); depth++ {
			a.printf("%s%s:\n", strings.Repeat("  ", depth), scalar(parents[depth]))
		}
		a.printf("%s%s: %s\n", strings.Repeat("  ", len(parents)), scalar(lastOf(steps)), a.valueOf(key))
		open = parents
	}
}

// valueOf returns what was given for a key as YAML: one value, or a list if the key was repeated.
func (a *apiSection) valueOf(key string) string {
	var values []string
	for _, value := range a.others[key] {
		if setting.KindOf(key) == setting.Secret {
			value = a.variables.secret(key, value)
		} else if origin.IsURL(value) {
			value = a.variables.url(key[strings.LastIndexByte(key, '.')+1:], value)
		}
		if !wholeNumber.MatchString(value) {
			value = scalar(value)
		}
		values = append(values, value)
	}
	if len(values) == 1 {
		return values[0]
	}
	return "[" + strings.Join(values, ", ") + "]"
}
