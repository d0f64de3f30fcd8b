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
	// Flows are the OAuth grants that the scheme offers.
	Flows []Flow
	// OpenIDConnectURL is where an OpenID Connect scheme's provider describes itself.
	OpenIDConnectURL string
}

// Flow is an OAuth grant. Its URLs are as the document writes them.
type Flow struct {
	// Kind is clientCredentials, authorizationCode, deviceAuthorization, password or implicit.
	Kind             string
	TokenURL         string
	AuthorizationURL string
	DeviceURL        string
	Scopes           []string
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
	scheme.Flows = readFlows(node)
	scheme.OpenIDConnectURL = node.Get("openIdConnectUrl").Text()
	return scheme, true
}

// readFlows reads OpenAPI 3's map of flows, or the one flow of Swagger 2.0, two of whose names differ.
func readFlows(scheme *jsontree.Node) []Flow {
	switch kind := scheme.Get("flow").Text(); kind {
	case "application":
		return []Flow{readFlow("clientCredentials", scheme)}
	case "accessCode":
		return []Flow{readFlow("authorizationCode", scheme)}
	case "password", "implicit":
		return []Flow{readFlow(kind, scheme)}
	}
	var flows []Flow
	for _, m := range scheme.Get("flows").Fields() {
		if !strings.HasPrefix(m.Key, "x-") {
			flows = append(flows, readFlow(m.Key, m.Value))
		}
	}
	return flows
}

func readFlow(kind string, node *jsontree.Node) Flow {
	flow := Flow{
		Kind:             kind,
		TokenURL:         node.Get("tokenUrl").Text(),
		AuthorizationURL: node.Get("authorizationUrl").Text(),
		DeviceURL:        node.Get("deviceAuthorizationUrl").Text(),
	}
	for _, scope := range node.Get("scopes").Fields() {
		flow.Scopes = append(flow.Scopes, scope.Key)
	}
	return flow
}

// Security returns the alternatives that the operation accepts, each a list of schemes
// to use together. It reports false if the document does not say.
func (o *Operation) Security() (alternatives [][]string, stated bool) {
	security := o.security()
	for _, item := range security.Items() {
		var ids []string
		for _, m := range item.Value.Fields() {
			ids = append(ids, m.Key)
		}
		alternatives = append(alternatives, ids)
	}
	return alternatives, security != nil
}

// Scopes returns the scopes that the operation asks for in the first alternative that has a scheme.
func (o *Operation) Scopes(schemeID string) []string {
	for _, alternative := range o.security().Items() {
		if scopes := alternative.Value.Get(schemeID); scopes != nil {
			return scopes.Texts()
		}
	}
	return nil
}

// security returns the operation's own list of requirements, or else the document's.
func (o *Operation) security() *jsontree.Node {
	return cmp.Or(o.node.Get("security"), o.file.document.root.root.Get("security"))
}
