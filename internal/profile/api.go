package profile

import (
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

// API says where the API is and as whom it is called.
type API struct {
	Spec             Path              `key:"spec" doc:"The OpenAPI document: a URL, or a file relative to this one."`
	SpecPath         string            `key:"spec_path" doc:"Where the API serves its document, below url. Used when spec is empty."`
	Overlays         []Path            `key:"overlays" doc:"OpenAPI Overlays that repair the document."`
	URL              string            `key:"url" doc:"The base URL. It replaces the document's server, path included."`
	StripSuffix      string            `key:"strip_suffix" doc:"Removed from the end of url, for users who write it with the paths' own prefix."`
	Origins          []string          `key:"origins" doc:"Further origins that may get the credentials or be referred to by the document."`
	Timeout          time.Duration     `key:"timeout" doc:"How long one call may take."`
	Headers          map[string]string `key:"headers" secret:"" doc:"Sent with every call. One whose variable is empty is not sent."`
	Credentials      map[string]string `key:"credentials" secret:"" doc:"A value for each of the document's security schemes: a key, a token, or user:password."`
	OAuth            OAuthClient       `key:"oauth" doc:"Get the API's bearer token from a token endpoint."`
	CallerCredential CallerCredential  `key:"caller_credential" doc:"Call the API with each HTTP caller's own credential."`
	TLS              ClientTLS         `key:"tls" doc:"A private CA and a client certificate."`
}

// OAuthClient is toolgate's own registration with the API's authorization server.
type OAuthClient struct {
	Grant        string   `key:"grant" enum:"client_credentials,token_exchange" doc:"token_exchange (RFC 8693) trades each caller's token for one of the API's."`
	TokenURL     string   `key:"token_url" doc:"The token endpoint."`
	ClientID     string   `key:"client_id" doc:"The client's id."`
	ClientSecret string   `key:"client_secret" secret:"" doc:"The client's secret."`
	Scopes       []string `key:"scopes" doc:"The scopes to ask for."`
	Audience     string   `key:"audience" doc:"The audience to ask for."`
	Resource     string   `key:"resource" doc:"The resource to ask for (RFC 8707)."`
}

// CallerCredential passes a caller's own credential to the API in place of the shared ones.
type CallerCredential struct {
	Header   string `key:"header" doc:"The header in which callers send it. Not Authorization."`
	SendAs   string `key:"send_as" doc:"The header in which the API gets it. Default: Authorization."`
	Prefix   string `key:"prefix" doc:"A word to put before it, such as Bearer."`
	Optional bool   `key:"optional" doc:"Let a caller who has a key or token, but no credential, use the shared one."`
}

// ClientTLS names PEM files.
type ClientTLS struct {
	CA   Path `key:"ca" doc:"Certificates to trust beside the system's."`
	Cert Path `key:"cert" doc:"A client certificate."`
	Key  Path `key:"key" doc:"Its private key."`
}

func defaultAPI() API {
	return API{Timeout: 2 * time.Minute, OAuth: OAuthClient{Grant: "client_credentials"}}
}

func (d *decoder) validateAPI(at Place) {
	api := &d.profile.API
	api.URL = strings.TrimRight(strings.TrimSpace(api.URL), "/")
	if trimmed := strings.TrimSuffix(api.URL, strings.TrimRight(api.StripSuffix, "/")); !strings.HasSuffix(trimmed, "/") {
		api.URL = trimmed
	}
	d.needURL(at, "api.url", api.URL)
	d.needURL(at, "api.oauth.token_url", api.OAuth.TokenURL)
	for _, origin := range api.Origins {
		d.needURL(at, "api.origins", origin)
	}
	for _, name := range slices.Sorted(maps.Keys(api.Headers)) {
		if api.Headers[name] = strings.TrimSpace(api.Headers[name]); !httpguts.ValidHeaderFieldName(name) {
			d.refuse(at, "api.headers: %.40q is not a header's name; use letters, digits and dashes", name)
		} else if !httpguts.ValidHeaderFieldValue(api.Headers[name]) {
			d.refuse(at, "%s holds a line break or another control character; remove it", d.profile.Setting("api.headers."+name))
		}
	}
	if own := api.CallerCredential; strings.EqualFold(own.Header, "Authorization") {
		d.refuse(at, "api.caller_credential.header: the token that a client presents to toolgate is never passed on; use another header")
	} else if own.Header == "" && (own != CallerCredential{} || d.profile.Server.AdmitCredential) {
		d.refuse(at, "api.caller_credential.header is missing; name the header in which callers send their credential")
	}
	if o := api.OAuth; o.TokenURL == "" && d.profile.uses["api.oauth.token_url"] == nil && (o.ClientID != "" || o.Grant == "token_exchange") {
		d.refuse(at, "api.oauth.token_url is missing; give the token endpoint")
	}
	if (api.TLS.Cert == "") != (api.TLS.Key == "") {
		d.refuse(at, "api.tls needs both cert and key")
	}
}
