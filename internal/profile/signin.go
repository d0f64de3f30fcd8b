package profile

import (
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/origin"
)

// The values of api.oauth.grant.
const (
	GrantClientCredentials = "client_credentials"
	GrantTokenExchange     = "token_exchange"
	GrantRefreshToken      = "refresh_token"
	GrantAuthorizationCode = "authorization_code"
	GrantDeviceCode        = "device_code"
	GrantLogin             = "login"
)

// OAuthClient is toolgate's own registration with the API's authorization server.
type OAuthClient struct {
	Grant            string   `key:"grant" enum:"client_credentials,token_exchange,refresh_token,authorization_code,device_code,login" doc:"How toolgate gets the token."`
	Issuer           string   `key:"issuer" doc:"The authorization server, whose metadata gives the endpoints that are not set here."`
	TokenURL         string   `key:"token_url" doc:"The token endpoint."`
	AuthorizationURL string   `key:"authorization_url" doc:"The authorization endpoint, for authorization_code."`
	DeviceURL        string   `key:"device_url" doc:"The device authorization endpoint, for device_code."`
	RedirectURL      string   `key:"redirect_url" doc:"The loopback URL that is registered for the client. Default: http://127.0.0.1/ on a free port."`
	ClientID         string   `key:"client_id" doc:"The client's id."`
	ClientSecret     string   `key:"client_secret" secret:"" doc:"The client's secret."`
	RefreshToken     string   `key:"refresh_token" secret:"" doc:"The first refresh token, for that grant. Those that replace it are kept in the state folder."`
	Scopes           []string `key:"scopes" doc:"The scopes to ask for."`
	Audience         string   `key:"audience" doc:"The audience to ask for."`
	Resource         string   `key:"resource" doc:"The resource to ask for (RFC 8707)."`
}

// IsSet reports whether the API's token comes from OAuth.
func (o *OAuthClient) IsSet() bool {
	return o.TokenURL != "" || o.Issuer != "" || o.Grant != GrantClientCredentials
}

// IsInteractive reports whether a person must sign in with toolgate login.
func (o *OAuthClient) IsInteractive() bool {
	return o.Grant == GrantAuthorizationCode || o.Grant == GrantDeviceCode
}

// Session is a login request to the API.
type Session struct {
	Path    string         `key:"path" doc:"Where the login is posted, below api.url."`
	JSON    *jsontree.Node `key:"json" doc:"The login's body, sent as JSON."`
	Form    *jsontree.Node `key:"form" doc:"The login's body, sent as a form."`
	Token   string         `key:"token" doc:"A jq program that finds a token in the reply, or in $headers or $cookies."`
	Expires string         `key:"expires" doc:"A jq program that finds the seconds for which the session lasts. Default: until it is refused."`
	Header  string         `key:"header" doc:"The header in which the API gets the token. Default: Authorization, with Bearer."`
	Prefix  string         `key:"prefix" doc:"A word to put before the token."`
}

// IsSet reports whether toolgate signs in with a login request.
func (s *Session) IsSet() bool { return *s != Session{} }

// Fields returns the login's body in either form, or nil.
func (s *Session) Fields() *jsontree.Node {
	if s.Form != nil {
		return s.Form
	}
	return s.JSON
}

// Command is a program that prints the API's token.
type Command struct {
	At     Place
	Run    []string      `key:"run" list:"whole" doc:"The program and its arguments. It runs without a shell, in the profile's folder."`
	Header string        `key:"header" doc:"The header in which the API gets the token. Default: Authorization, with Bearer."`
	Prefix string        `key:"prefix" doc:"A word to put before the token."`
	Life   time.Duration `key:"life" doc:"How long a token is used before the program runs again. Default: 5m."`
}

// IsSet reports whether the API's token comes from a program.
func (c *Command) IsSet() bool {
	return c.Run != nil || c.Header != "" || c.Prefix != "" || c.Life != 0
}

func (d *decoder) validateSignIn(at Place) {
	api := &d.profile.API
	ways := 0
	for _, isSet := range []bool{api.OAuth.IsSet(), api.Session.IsSet(), api.Command.IsSet()} {
		if isSet {
			ways++
		}
	}
	if ways > 1 {
		d.refuse(at, "api.oauth, api.session and api.command are three ways to get one token; keep one")
	}
	d.validateOAuthClient(at)
	if api.Session.IsSet() {
		d.validateSession(at)
	}
	if api.Command.IsSet() {
		d.validateCommand(at)
	}
}

// lacks reports whether a setting has no value, and no unset variable that [Profile.Unset] will name.
func (d *decoder) lacks(setting, value string) bool {
	return value == "" && (!d.profile.UsesVariable(setting) || d.isBlank(setting))
}

func (d *decoder) validateOAuthClient(at Place) {
	o := &d.profile.API.OAuth
	d.needURL(at, "api.oauth.issuer", o.Issuer)
	d.needURL(at, "api.oauth.token_url", o.TokenURL)
	d.needURL(at, "api.oauth.authorization_url", o.AuthorizationURL)
	d.needURL(at, "api.oauth.device_url", o.DeviceURL)
	if o.Grant == GrantLogin || (!o.IsSet() && o.ClientID == "") {
		return
	}
	needEndpoint := func(key, value, name string) {
		if d.lacks(key, value) && d.lacks("api.oauth.issuer", o.Issuer) {
			d.refuse(at, "%s is missing; give the %s endpoint, or api.oauth.issuer", key, name)
		}
	}
	needEndpoint("api.oauth.token_url", o.TokenURL, "token")
	switch o.Grant {
	case GrantAuthorizationCode:
		needEndpoint("api.oauth.authorization_url", o.AuthorizationURL, "authorization")
	case GrantDeviceCode:
		needEndpoint("api.oauth.device_url", o.DeviceURL, "device authorization")
	}
	if o.IsInteractive() && d.lacks("api.oauth.client_id", o.ClientID) {
		d.refuse(at, "api.oauth.client_id is missing; register toolgate with the provider, and give the id")
	}
	if (o.Grant == GrantRefreshToken) == d.lacks("api.oauth.refresh_token", o.RefreshToken) {
		d.refuse(at, "api.oauth: grant: refresh_token and a refresh_token go together; give both or neither")
	}
	if o.RedirectURL != "" && !isLoopbackRedirect(o.RedirectURL) {
		d.refuse(at, "api.oauth.redirect_url must be on this machine; write it as http://127.0.0.1:PORT/path")
	}
}

func isLoopbackRedirect(text string) bool {
	u, ok := origin.Parse(text)
	return ok && u.Scheme == "http" && origin.IsLoopback(u.Host)
}

func (d *decoder) validateSession(at Place) {
	s := &d.profile.API.Session
	isPath := strings.HasPrefix(s.Path, "/") && !strings.HasPrefix(s.Path, "//")
	if d.lacks("api.session.path", s.Path) || (s.Path != "" && !isPath) {
		d.refuse(at, "api.session.path must be a path below api.url; write it as /auth/login")
	}
	if s.JSON != nil && s.Form != nil {
		d.refuse(at, "api.session has both json and form; keep one")
	}
	for _, field := range s.Form.Fields() {
		if field.Value.IsContainer() {
			d.refuse(at, "api.session.form.%s must be one value; use json for a nested body", field.Key)
		}
	}
	if s.Token == "" && (s.Header != "" || s.Prefix != "") {
		d.refuse(at, "api.session.token is missing; say where the reply has the token, such as .token")
	}
	d.validateTokenHeader(at, "api.session.header", s.Header)
}

func (d *decoder) validateCommand(at Place) {
	c := &d.profile.API.Command
	if len(c.Run) == 0 && d.lacks("api.command.run[0]", "") {
		d.refuse(at, "api.command.run is missing; give the program and its arguments as a list")
	}
	d.validateTokenHeader(at, "api.command.header", c.Header)
}

func (d *decoder) validateTokenHeader(at Place, setting, name string) {
	if name != "" && !httpguts.ValidHeaderFieldName(name) {
		d.refuse(at, "%s: %.40q is not a header's name; use letters, digits and dashes", setting, name)
	}
}
