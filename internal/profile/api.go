package profile

import (
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/toolgate-mcp/toolgate/internal/credential/detect"
	"github.com/toolgate-mcp/toolgate/internal/origin"
)

// API says where the API is and as whom it is called.
type API struct {
	Spec             Path              `key:"spec" doc:"The OpenAPI document: a URL, or a file relative to this one."`
	SpecPath         string            `key:"spec_path" doc:"Where the API serves its document, below url. Used when spec is empty."`
	Overlays         []Path            `key:"overlays" doc:"OpenAPI Overlays that repair the document."`
	URL              string            `key:"url" doc:"The base URL. It replaces the document's server, path included."`
	StripSuffix      string            `key:"strip_suffix" doc:"Text to remove from the end of url, such as /api if the document's paths start with it."`
	Origins          []string          `key:"origins" doc:"Further origins that may get the credentials or be referred to by the document."`
	Timeout          time.Duration     `key:"timeout" doc:"How long one call may take."`
	Headers          map[string]string `key:"headers" secret:"" doc:"Sent with every call. One whose optional variable is empty is not sent."`
	Credentials      map[string]string `key:"credentials" secret:"" doc:"A value for each of the document's security schemes: a key, a token, or user:password."`
	OAuth            OAuthClient       `key:"oauth" doc:"Get the API's bearer token from a token endpoint."`
	Session          Session           `key:"session" doc:"Sign in with a request to the API, and keep its cookies or token."`
	Command          Command           `key:"command" doc:"Get the API's token from a program."`
	CallerCredential CallerCredential  `key:"caller_credential" doc:"Call the API with each HTTP caller's own credential."`
	TLS              ClientTLS         `key:"tls" doc:"How the API's certificate is checked, and a client certificate."`
}

// CallerCredential passes a caller's own credential to the API in place of the shared ones.
type CallerCredential struct {
	Header   string `key:"header" doc:"The header in which callers send it. Not Authorization."`
	SendAs   string `key:"send_as" doc:"The header in which the API gets it. Default: Authorization."`
	Prefix   string `key:"prefix" doc:"A word to put before it, such as Bearer."`
	Optional bool   `key:"optional" doc:"Let a caller who has a key or token, but no credential, use the shared one."`
}

// ClientTLS says how the API's certificate is checked. Its files are PEM.
type ClientTLS struct {
	CA         Path   `key:"ca" doc:"Certificates to trust beside the system's."`
	Cert       Path   `key:"cert" doc:"A client certificate."`
	Key        Path   `key:"key" doc:"Its private key."`
	ServerName string `key:"server_name" doc:"The name in the certificate of api.url, where it is not that URL's host."`
	Pin        string `key:"pin" doc:"sha256: and the digest of the one certificate, or public key, that api.url may present."`
}

func defaultAPI() API {
	return API{
		Timeout: 2 * time.Minute,
		OAuth:   OAuthClient{Grant: GrantClientCredentials},
	}
}

func (d *decoder) validateAPI(at Place) {
	api := &d.profile.API
	api.URL = withoutSuffix(api.URL, api.StripSuffix)
	d.needURL(at, "api.url", api.URL)
	for _, listed := range api.Origins {
		d.needURL(at, "api.origins", listed)
	}
	d.validateHeaders(at)
	d.validateCredentials(at)
	d.validateCallerCredential(at)
	d.validateClientTLS(at)
	d.validateSignIn(at)
	d.profile.findCredentialFields()
}

// withoutSuffix returns a base URL without a last slash, and without suffix at the end of its path.
func withoutSuffix(base, suffix string) string {
	base = strings.TrimRight(strings.TrimSpace(base), "/")
	trimmed := strings.TrimSuffix(base, strings.TrimRight(suffix, "/"))
	if strings.HasSuffix(trimmed, "/") {
		return base // The suffix was the host, as in https://api.
	}
	return trimmed
}

func (d *decoder) validateHeaders(at Place) {
	headers := d.profile.API.Headers
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		setting := "api.headers." + name
		value := strings.TrimSpace(headers[name])
		headers[name] = value
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			d.refuse(at, "api.headers: %.40q is not a header's name; use letters, digits and dashes", name)
		case !httpguts.ValidHeaderFieldValue(value):
			d.refuse(at, "%s holds a line break or another control character; remove it", d.profile.Setting(setting))
		case detect.Name(name):
			d.refuseBlankCredential(at, setting, value)
		}
	}
}

func (d *decoder) validateCredentials(at Place) {
	credentials := d.profile.API.Credentials
	for _, id := range slices.Sorted(maps.Keys(credentials)) {
		d.refuseBlankCredential(at, "api.credentials."+id, credentials[id])
	}
}

// refuseBlankCredential refuses what a shell leaves of "Bearer $KEY" when KEY is unset.
// A blank variable of the profile's own is left to [Profile.Unset].
func (d *decoder) refuseBlankCredential(at Place, setting, value string) {
	if d.profile.UsesVariable(setting) {
		return
	}
	removesInherited := value == "" && len(d.profile.Sources) > 1
	if removesInherited {
		return
	}
	switch strings.ToLower(strings.TrimSpace(value)) {
	case "", "bearer", "basic", "token":
		d.refuse(at, "%s is blank, so calls would go without a credential; give one, or remove the setting", setting)
	}
}

func (d *decoder) validateCallerCredential(at Place) {
	own := d.profile.API.CallerCredential
	if strings.EqualFold(own.Header, "Authorization") {
		d.refuse(at, "api.caller_credential.header: the token that a client presents to toolgate is never passed on; "+
			"use another header")
	}
	isWanted := own != CallerCredential{} || d.profile.Server.AdmitCredential
	// With a blank header, every caller would get the shared credentials.
	if own.Header == "" && (isWanted || d.profile.UsesVariable("api.caller_credential.header")) {
		d.refuse(at, "api.caller_credential.header is missing; name the header in which callers send their credential")
	}
}

func (d *decoder) validateClientTLS(at Place) {
	api := &d.profile.API
	if (api.TLS.Cert == "") != (api.TLS.Key == "") {
		d.refuse(at, "api.tls needs both cert and key")
	}
	if api.TLS.Pin == "" && d.isBlank("api.tls.pin") {
		d.refuse(at, "%s is blank, which would switch the pin off; give it a value, or remove the setting",
			d.profile.Setting("api.tls.pin"))
	}
	if api.TLS.Pin == "" && api.TLS.ServerName == "" {
		return
	}
	base, isGiven := origin.Parse(api.URL)
	isHTTPS := isGiven && base.Scheme == "https"
	isLeftToUnset := api.URL == "" && d.profile.UsesVariable("api.url") && !d.isBlank("api.url")
	if !isHTTPS && !isLeftToUnset {
		d.refuse(at, "api.tls.pin and server_name are about the certificate of api.url; give that as an https URL")
	}
}

// isBlank reports whether an empty setting is so because its variables are blank, and not because they are unset.
func (d *decoder) isBlank(setting string) bool {
	isUnset := d.profile.Unset(func(name string) bool { return name == setting }) != nil
	return d.profile.UsesVariable(setting) && !isUnset
}
