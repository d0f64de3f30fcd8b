package draft

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/credential/detect"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/origin"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// Login is how a draft signs in to get its token or cookie. The zero value is no login.
type Login struct {
	// Place is where the credentials for it go: a URL, or a path of the API.
	Place string
	// NeedsPerson says that toolgate login has to be run once.
	NeedsPerson bool
}

// hasGivenLogin reports whether the person has set up a login themselves.
func (a *apiSection) hasGivenLogin() bool {
	for key := range a.others {
		for _, prefix := range []string{"api.oauth.", "api.session.", "api.command."} {
			if strings.HasPrefix(key, prefix) {
				return true
			}
		}
	}
	return false
}

// writeLogin writes the login that meets a scheme, and reports whether the document told enough for one.
func (a *apiSection) writeLogin(s openapi.Scheme, entries []*entry) bool {
	if s.In == openapi.InCookie {
		return a.writeCookieLogin()
	}
	scopes := scopesFor(s, entries)
	// A grant that needs nobody comes first, and one that shows toolgate a person's password last.
	return a.writeClientCredentials(flowOf(s, "clientCredentials"), scopes) ||
		a.writeAuthorizationCode(flowOf(s, "authorizationCode"), scopes) ||
		a.writeDeviceCode(flowOf(s, "deviceAuthorization"), scopes) ||
		a.writeOpenIDConnect(s.OpenIDConnectURL, scopes) ||
		a.writePasswordLogin(flowOf(s, "password"), scopes)
}

// flowOf returns a scheme's flow of a kind, or one without URLs if it has none.
func flowOf(s openapi.Scheme, kind string) openapi.Flow {
	for _, flow := range s.Flows {
		if flow.Kind == kind {
			return flow
		}
	}
	return openapi.Flow{}
}

// scopesFor returns the scopes that the entries which are on need, so that the token can do no more than they.
func scopesFor(s openapi.Scheme, entries []*entry) []string {
	needed := map[string]bool{}
	for _, e := range entries {
		if !e.isOn() {
			continue
		}
		for _, scope := range e.tool.Operation.Scopes(s.ID) {
			needed[scope] = true
		}
	}
	return slices.Sorted(maps.Keys(needed))
}

// endpoint returns a URL of the document's as the draft is to have it, or "" if no credential should go there.
func (a *apiSection) endpoint(written string) string {
	u, err := url.Parse(written)
	if written == "" || err != nil {
		return ""
	}
	if !u.IsAbs() {
		base, isKnown := origin.Parse(a.baseURL + "/")
		if !isKnown {
			return ""
		}
		u = base.ResolveReference(u)
	}
	if !origin.IsSecure(u) || u.User != nil {
		return ""
	}
	return u.String()
}

func (a *apiSection) writeClientCredentials(flow openapi.Flow, scopes []string) bool {
	tokenURL := a.endpoint(flow.TokenURL)
	if tokenURL == "" {
		return false
	}
	a.login = Login{Place: tokenURL}
	a.printf("  oauth:  # the client's secret goes to token_url\n")
	a.printf("    token_url: %s\n", literal(tokenURL))
	a.writeClientID()
	a.printf("    client_secret: %s\n", a.variables.declareSecret("client secret", "The OAuth client's secret"))
	a.writeScopes(scopes)
	return true
}

func (a *apiSection) writeAuthorizationCode(flow openapi.Flow, scopes []string) bool {
	authorizationURL := a.endpoint(flow.AuthorizationURL)
	tokenURL := a.endpoint(flow.TokenURL)
	if authorizationURL == "" || tokenURL == "" {
		return false
	}
	a.openBrowserGrant(tokenURL)
	a.printf("    authorization_url: %s\n", literal(authorizationURL))
	a.printf("    token_url: %s\n", literal(tokenURL))
	a.writeClientID()
	a.writeScopes(scopes)
	return true
}

func (a *apiSection) writeDeviceCode(flow openapi.Flow, scopes []string) bool {
	deviceURL := a.endpoint(flow.DeviceURL)
	tokenURL := a.endpoint(flow.TokenURL)
	if deviceURL == "" || tokenURL == "" {
		return false
	}
	a.login = Login{Place: tokenURL, NeedsPerson: true}
	a.printf("  oauth:  # run toolgate login with this file\n")
	a.printf("    grant: %s\n", profile.GrantDeviceCode)
	a.printf("    device_url: %s\n", literal(deviceURL))
	a.printf("    token_url: %s\n", literal(tokenURL))
	a.writeClientID()
	a.writeScopes(scopes)
	return true
}

func (a *apiSection) writeOpenIDConnect(discoveryURL string, scopes []string) bool {
	issuer, isStandard := strings.CutSuffix(a.endpoint(discoveryURL), "/.well-known/openid-configuration")
	if !isStandard {
		return false
	}
	a.openBrowserGrant(issuer)
	a.printf("    issuer: %s\n", literal(issuer))
	a.writeClientID()
	// Without offline_access, a provider gives no refresh token.
	all := append([]string{"openid", "offline_access"}, scopes...)
	slices.Sort(all)
	a.writeScopes(slices.Compact(all))
	return true
}

func (a *apiSection) openBrowserGrant(place string) {
	a.login = Login{Place: place, NeedsPerson: true}
	a.printf("  oauth:  # register http://127.0.0.1/ as the redirect URL, then run toolgate login with this file\n")
	a.printf("    grant: %s\n", profile.GrantAuthorizationCode)
}

func (a *apiSection) writeClientID() {
	a.printf("    client_id: %s\n", a.variables.declare("client id", Variable{Description: "The OAuth client's id"}))
}

func (a *apiSection) writeScopes(scopes []string) {
	if len(scopes) == 0 {
		return
	}
	var written []string
	for _, scope := range scopes {
		written = append(written, literal(scope))
	}
	a.printf("    scopes: [%s]  # for the reads; a write may need another\n", strings.Join(written, ", "))
}

// writePasswordLogin writes OAuth's password grant as a session, where the API gives the token itself.
func (a *apiSection) writePasswordLogin(flow openapi.Flow, scopes []string) bool {
	path := a.pathInAPI(flow.TokenURL)
	if path == "" {
		return false
	}
	a.openSession(path, "form")
	a.printf("      grant_type: password\n")
	a.writeLoginField("username")
	a.writeLoginField("password")
	if len(scopes) > 0 {
		a.printf("      scope: %s\n", literal(strings.Join(scopes, " ")))
	}
	a.printf("    token: .access_token\n")
	return true
}

// pathInAPI returns the path, below the base URL, that a URL of the document's stands for, or "".
func (a *apiSection) pathInAPI(written string) string {
	if path, isBelow := strings.CutPrefix(a.endpoint(written), a.baseURL+"/"); isBelow {
		return "/" + path
	}
	// While the base URL is a variable, only the document's own routes can tell.
	path := "/" + strings.TrimPrefix(written, "/")
	isRoute := slices.ContainsFunc(a.document.Operations, func(op *openapi.Operation) bool {
		return op.Method == http.MethodPost && op.Path == path
	})
	if written == "" || !isRoute {
		return ""
	}
	return path
}

// writeCookieLogin writes a session with the document's own login operation, if it has one.
func (a *apiSection) writeCookieLogin() bool {
	for _, op := range a.document.Operations {
		body := loginBody(op)
		if body == nil {
			continue
		}
		encoding := "json"
		if body.Kind == openapi.FormBody {
			encoding = "form"
		}
		a.openSession(op.Path, encoding)
		for _, name := range loginFields(body) {
			a.writeLoginField(name)
		}
		return true
	}
	return false
}

// loginBody returns the body of an operation that takes a password to sign in, or nil for any other.
func loginBody(op *openapi.Operation) *openapi.Body {
	const logins vocabulary = "login log_in signin sign_in session sessions auth authenticate"
	isLogin := op.Method == http.MethodPost && logins.has(strings.Join(ending(segmentsOf(op)), "_"))
	if !isLogin || strings.ContainsAny(op.Path, "{?#") {
		return nil
	}
	inputs, err := op.Inputs("")
	if err != nil || inputs.Body == nil {
		return nil
	}
	isFields := inputs.Body.Kind == openapi.JSONBody || inputs.Body.Kind == openapi.FormBody
	if !isFields || !slices.ContainsFunc(loginFields(inputs.Body), isPassword) {
		return nil
	}
	return inputs.Body
}

func isPassword(name string) bool {
	const passwords vocabulary = "password passwd pass"
	return passwords.has(lastOf(words.Split(name)))
}

// loginFields returns the fields that a login requires. Where the document requires none,
// it returns the first that names the account, and the password.
func loginFields(body *openapi.Body) []string {
	const accounts vocabulary = "username user email login account identifier"
	shape := body.Schema.Simplified()
	if len(shape.Required) > 0 {
		return slices.Compact(slices.Sorted(slices.Values(shape.Required)))
	}
	var names []string
	for _, p := range shape.Properties {
		names = append(names, p.Name)
	}
	account := slices.IndexFunc(names, func(name string) bool { return accounts.has(words.Fold(name)) })
	password := slices.IndexFunc(names, isPassword)
	if account < 0 || password < 0 {
		return nil
	}
	return []string{names[account], names[password]}
}

func (a *apiSection) openSession(path, encoding string) {
	a.login = Login{Place: path}
	a.printf("  session:  # toolgate signs in with this request when it needs to\n")
	a.printf("    path: %s\n", literal(path))
	a.printf("    %s:\n", encoding)
}

func (a *apiSection) writeLoginField(name string) {
	v := Variable{Description: "The " + comment(name) + " to sign in with", isSecret: detect.LoginField(name)}
	a.printf("      %s: %s\n", scalar(name), a.variables.declare(name, v))
}
