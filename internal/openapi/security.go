package openapi

import (
	"cmp"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// Scheme is a security scheme.
type Scheme struct {
	ID string // its key in the document
	// Kind is apiKey, basic or bearer. A bearer credential is any token that follows a
	// word in the Authorization header, as those of OAuth and OpenID Connect do.
	Kind string
	// AuthScheme is that word: Basic, Bearer, or an http scheme's own name as the document
	// writes it, such as Token or digest. It is "" for an API key.
	AuthScheme string
	// In and Name say where the credential goes.
	In   Location
	Name string
}

// Schemes returns the security schemes that take a credential.
func (d *Document) Schemes() []Scheme {
	root := d.root.root
	declared := cmp.Or(root.Get("components", "securitySchemes"), root.Get("securityDefinitions"))
	var schemes []Scheme
	for _, m := range declared.Fields() {
		// A reference that leads nowhere gives a scheme with no type, which is left out.
		node, _, _ := d.root.follow(m.Value)
		if scheme, ok := readScheme(m.Key, node); ok {
			schemes = append(schemes, scheme)
		}
	}
	return schemes
}

// readScheme reports false for a scheme that puts nothing in a request.
func readScheme(id string, node *jsontree.Node) (Scheme, bool) {
	kind := strings.ToLower(node.Get("type").Text())
	word := strings.TrimSpace(node.Get("scheme").Text())
	scheme := Scheme{ID: id, Kind: "bearer", AuthScheme: "Bearer", In: InHeader, Name: "Authorization"}
	switch {
	case kind == "apikey":
		scheme.Kind = "apiKey"
		scheme.AuthScheme = ""
		scheme.In = Location(strings.ToLower(node.Get("in").Text()))
		scheme.Name = node.Get("name").Text()
	case kind == "basic" || strings.EqualFold(word, "basic"):
		scheme.Kind = "basic"
		scheme.AuthScheme = "Basic"
	case kind == "" || kind == "mutualtls":
		return Scheme{}, false
	case kind == "http" && isToken(word) && !strings.EqualFold(word, "bearer"):
		scheme.AuthScheme = word
	}
	return scheme, true
}

// Security returns the alternatives that the operation accepts, each a list of schemes
// to use together. It reports false if the document does not say.
func (o *Operation) Security() (alternatives [][]string, stated bool) {
	security := cmp.Or(o.node.Get("security"), o.file.document.root.root.Get("security"))
	for _, item := range security.Items() {
		var ids []string
		for _, m := range item.Value.Fields() {
			ids = append(ids, m.Key)
		}
		alternatives = append(alternatives, ids)
	}
	return alternatives, security != nil
}
