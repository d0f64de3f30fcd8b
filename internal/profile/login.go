package profile

import (
	"slices"
	"strings"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/origin"
)

// Login makes toolgate the authorization server at which MCP clients sign their users in.
type Login struct {
	At              Place
	Keys            bool          `key:"keys" doc:"Let a person sign in by entering one of server.keys."`
	Issuer          string        `key:"issuer" doc:"The OpenID provider at which people sign in."`
	ClientID        string        `key:"client_id" doc:"toolgate's id at the provider. Its redirect URI there is /oauth/callback."`
	ClientSecret    string        `key:"client_secret" secret:"" doc:"toolgate's secret at the provider."`
	Scopes          []string      `key:"scopes" doc:"Scopes to ask the provider for, beside openid, profile and email."`
	Users           []User        `key:"users" guard:"" doc:"Who may call, and with which rights."`
	Approvers       []People      `key:"approvers" guard:"" doc:"Who may decide on the page /approvals."`
	TokenLife       time.Duration `key:"token_life" doc:"How long an access token lasts."`
	AppSchemes      []string      `key:"app_schemes" doc:"URI schemes of installed apps that a client may be sent back to, beside https and loopback."`
	ClientDocuments bool          `key:"client_documents" doc:"Take a client whose id is the URL of its metadata. Without this, every client registers."`
	AllowIPs        []string      `key:"allow_ips" doc:"Addresses or CIDR ranges from which a client's metadata may be fetched although they are not public."`
}

// IsSet reports whether toolgate signs people in itself.
func (l *Login) IsSet() bool { return l.Keys || l.Issuer != "" }

// People picks some of those who have an account at the provider, in one of three ways.
type People struct {
	At      Place
	Subject string   `key:"subject" guard:"" doc:"The person with this sub claim."`
	Claim   string   `key:"claim" guard:"" doc:"A claim such as groups or email, which must hold one of values."`
	Values  []string `key:"values" guard:"" doc:"The values of claim that count."`
	Anyone  bool     `key:"anyone" doc:"Everyone whom the provider signs in. It is refused for approvers."`
}

// User gives some people their rights.
type User struct {
	People
	Rights
}

func defaultLogin() Login { return Login{TokenLife: 15 * time.Minute, ClientDocuments: true} }

// validateLogin checks server.oauth where it has a login.
func (d *decoder) validateLogin() {
	o := &d.profile.Server.OAuth
	login := &o.Login
	at := login.At
	if o.Issuer != "" || o.Audience != "" || o.JWKSURL != "" {
		d.refuse(at, "with server.oauth.login, toolgate issues the tokens itself; "+
			"remove server.oauth's issuer, audience and jwks_url, and name a provider in login.issuer")
	}
	if d.isLeftOut("server.oauth.resource", o.Resource) {
		d.refuse(at, "server.oauth.login needs server.oauth.resource; give this server's public URL, with /mcp")
	}
	d.needSecureURL(at, "server.oauth.resource", o.Resource)
	if login.TokenLife < time.Second {
		d.refuse(at, "server.oauth.login.token_life is under a second; raise it, or remove it for its default")
	}
	for _, scheme := range login.AppSchemes {
		if !isAppScheme(scheme) {
			d.refuse(at, "server.oauth.login.app_schemes: %.40q is not an app's own scheme; "+
				"write one in lower case and without ://, such as com.example.app", scheme)
		}
	}
	d.validateLoginProvider(login)
}

func (d *decoder) validateLoginProvider(login *Login) {
	at := login.At
	if d.isLeftOut("server.oauth.login.issuer", login.Issuer) {
		needsProvider := login.ClientID != "" || login.Users != nil || login.Approvers != nil
		if needsProvider || !login.Keys {
			d.refuse(at, "server.oauth.login has no issuer; give an OpenID provider's URL, or only keys: true")
		}
		return
	}
	d.needSecureURL(at, "server.oauth.login.issuer", login.Issuer)
	if d.isLeftOut("server.oauth.login.client_id", login.ClientID) {
		d.refuse(at, "server.oauth.login.client_id is missing; register toolgate with the provider, and give the id")
	}
	for _, user := range login.Users {
		d.validatePeople(user.People)
	}
	for _, approver := range login.Approvers {
		d.validatePeople(approver)
		if approver.Anyone {
			d.refuse(approver.At, "server.oauth.login.approvers: an agent may have an account too, "+
				"so anyone cannot approve; give a subject, or a claim and values")
		}
	}
}

func (d *decoder) validatePeople(people People) {
	ways := 0
	for _, isUsed := range []bool{people.Subject != "", people.Claim != "", people.Anyone} {
		if isUsed {
			ways++
		}
	}
	// An entry whose variable is not set has no way yet. It picks nobody, and Profile.Unset reports it.
	awaitsVariable := d.profile.Unset(isLoginSetting) != nil
	isComplete := ways == 1 && (people.Claim != "") == (len(people.Values) > 0)
	if ways > 1 || (!isComplete && !awaitsVariable) {
		d.refuse(people.At, "server.oauth.login: give each entry either subject, or claim and values, or anyone: true")
	}
}

func isLoginSetting(setting string) bool { return strings.HasPrefix(setting, "server.oauth.login.") }

// needSecureURL refuses a URL to which keys and codes would travel in the clear.
func (d *decoder) needSecureURL(at Place, setting, text string) {
	u, isURL := origin.Parse(text)
	if text != "" && (!isURL || !origin.IsSecure(u)) {
		d.refuse(at, "%s must be an https URL, or http on loopback, since people sign in there",
			d.profile.Setting(setting))
	}
}

// isAppScheme reports whether a URI scheme is well formed, and none that a browser handles itself.
func isAppScheme(scheme string) bool {
	browsers := []string{"about", "blob", "data", "file", "ftp", "http", "https", "javascript", "vbscript", "ws", "wss"}
	isWellFormed := strings.Trim(scheme, "abcdefghijklmnopqrstuvwxyz0123456789+-.") == ""
	return isWellFormed && !slices.Contains(browsers, scheme)
}
