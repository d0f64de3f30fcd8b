package credential

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2"

	"github.com/toolgate-mcp/toolgate/internal/media"
	"github.com/toolgate-mcp/toolgate/internal/origin"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/store"
)

// Prompt sends a person to a web page. With a code, they must enter it there.
type Prompt func(address, code string)

// Login signs a person in by the profile's interactive grant, and stores the tokens in their state folder.
func Login(ctx context.Context, p *profile.Profile, network http.RoundTripper, prompt Prompt) error {
	server := newAuthServer(p, network)
	grant := server.signInByBrowser
	if p.API.OAuth.Grant == profile.GrantDeviceCode {
		grant = server.signInByDevice
	}
	got, err := grant(ctx, prompt)
	if err != nil {
		return err
	}
	data, err := json.Marshal(newRecord(got))
	if err != nil {
		return err
	}
	source := newLoginSource(server)
	return source.state.Put(ctx, tokenBucket, source.key, data, store.Forever)
}

// ErrNotRevoked means that a login is forgotten here, but that the provider may still accept its tokens.
var ErrNotRevoked = errors.New("the provider did not revoke the tokens")

// Logout forgets a person's tokens, and reports whether there were any.
// If the issuer has a revocation endpoint, it asks that to revoke them.
func Logout(ctx context.Context, p *profile.Profile, network http.RoundTripper) (wasSignedIn bool, err error) {
	server := newAuthServer(p, network)
	source := newLoginSource(server)
	kept, readErr := source.read(ctx)
	if err := source.state.Delete(ctx, tokenBucket, source.key); err != nil {
		return false, err
	}
	if kept == nil {
		return readErr != nil, nil
	}
	if err := server.revoke(ctx, kept); err != nil {
		return true, fmt.Errorf("%w: %w", ErrNotRevoked, err)
	}
	return true, nil
}

// revoke revokes the refresh token, which ends its access tokens too (RFC 7009), or else the access token.
func (a *authServer) revoke(ctx context.Context, kept *record) error {
	if a.settings.Issuer == "" {
		return nil
	}
	metadata, err := a.metadata(ctx)
	if err != nil || metadata.RevocationURL == "" {
		return err
	}
	form := url.Values{"token": {kept.Refresh}, "client_id": {a.settings.ClientID}}
	if kept.Refresh == "" {
		form.Set("token", kept.Access)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, metadata.RevocationURL, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", media.Form)
	if secret := a.clientSecret(); secret != "" {
		request.SetBasicAuth(url.QueryEscape(a.settings.ClientID), url.QueryEscape(secret))
	}
	reply, err := a.client().Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered %d", reply.StatusCode)
	}
	return nil
}

// targetOptions returns [authServer.targets] as options of package oauth2.
func (a *authServer) targetOptions() []oauth2.AuthCodeOption {
	var options []oauth2.AuthCodeOption
	for name, values := range a.targets() {
		options = append(options, oauth2.SetAuthURLParam(name, values[0]))
	}
	return options
}

// signInByDevice runs the device authorization grant (RFC 8628).
func (a *authServer) signInByDevice(ctx context.Context, prompt Prompt) (*oauth2.Token, error) {
	config, err := a.config(ctx)
	if err != nil {
		return nil, err
	}
	if config.Endpoint.DeviceAuthURL == "" {
		return nil, errors.New("the issuer offers no device code; use grant: authorization_code, " +
			"or give api.oauth.device_url")
	}
	options := a.targetOptions()
	if config.ClientSecret != "" {
		options = append(options, oauth2.SetAuthURLParam("client_secret", config.ClientSecret))
	}
	device, err := config.DeviceAuth(context.WithValue(ctx, oauth2.HTTPClient, a.client()), options...)
	if err != nil {
		return nil, a.explain(err)
	}
	if _, ok := origin.Parse(device.VerificationURI); !ok || device.UserCode == "" {
		return nil, errors.New("the device authorization endpoint gave no code and web address; check api.oauth.device_url")
	}
	prompt(device.VerificationURI, device.UserCode)

	got, err := a.request(ctx, func(ctx context.Context, config *oauth2.Config) (*oauth2.Token, error) {
		return config.DeviceAccessToken(ctx, device)
	})
	refusal, _ := errors.AsType[oauthRefusal](err)
	if refusal.code == "access_denied" {
		return nil, errDenied
	}
	if refusal.code == "expired_token" || errors.Is(err, context.DeadlineExceeded) {
		return nil, errors.New("the code expired before it was entered; run the command again")
	}
	return got, err
}

var errDenied = errors.New("access was denied at the provider; run the command again if that was a slip")
