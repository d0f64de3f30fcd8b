package authserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/toolgate-mcp/toolgate/internal/credential"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

var errNoIDToken = errors.New("the provider sent no ID token; server.oauth.login.issuer must be an OpenID provider")

// provider is the OpenID provider at which people sign in.
type provider struct {
	login       *profile.Login
	client      *credential.LoginClient
	redirectURI string
	// scopes are the same for users and approvers, since some providers keep one consent for each person and client.
	scopes []string
	// targets say which API the provider's token is for.
	targets []oauth2.AuthCodeOption

	mu         sync.Mutex
	discovered *oidc.Provider
}

func newProvider(settings *profile.Server, profiles []*profile.Profile, redirectURI string) *provider {
	p := &provider{
		login:       &settings.OAuth.Login,
		redirectURI: redirectURI,
		scopes:      []string{oidc.ScopeOpenID, "profile", "email"},
	}
	p.addScopes(p.login.Scopes)
	for _, each := range profiles {
		if &each.Server == settings {
			p.client = credential.NewLoginClient(each)
		}
		if callsAsPerson(each) {
			p.addAPI(&each.API.OAuth)
		}
	}
	return p
}

func (p *provider) addScopes(scopes []string) {
	for _, scope := range scopes {
		if !slices.Contains(p.scopes, scope) {
			p.scopes = append(p.scopes, scope)
		}
	}
}

// addAPI asks for what an API needs of the person's token.
func (p *provider) addAPI(api *profile.OAuthClient) {
	p.addScopes(api.Scopes)
	if api.Audience != "" {
		p.targets = append(p.targets, oauth2.SetAuthURLParam("audience", api.Audience))
	}
	if api.Resource != "" {
		p.targets = append(p.targets, oauth2.SetAuthURLParam("resource", api.Resource))
	}
}

// discover returns the provider's endpoints and keys, which are looked up when the first person signs in.
func (p *provider) discover(ctx context.Context) (*oidc.Provider, error) {
	metadata, err := p.client.Metadata(ctx)
	if err != nil {
		return nil, err
	}
	if metadata.AuthorizationURL == "" || metadata.TokenURL == "" || metadata.KeysURL == "" {
		return nil, errors.New("the provider's metadata lacks an endpoint or its keys; check server.oauth.login.issuer")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.discovered == nil {
		config := oidc.ProviderConfig{
			IssuerURL:   metadata.Issuer,
			AuthURL:     metadata.AuthorizationURL,
			UserInfoURL: metadata.UserInfoURL,
			JWKSURL:     metadata.KeysURL,
			Algorithms:  publicKeyAlgorithms(),
		}
		p.discovered = config.NewProvider(oidc.ClientContext(context.WithoutCancel(ctx), p.client.HTTP()))
	}
	return p.discovered, nil
}

func publicKeyAlgorithms() []string {
	return []string{
		oidc.RS256, oidc.RS384, oidc.RS512,
		oidc.PS256, oidc.PS384, oidc.PS512,
		oidc.ES256, oidc.ES384, oidc.ES512,
		oidc.EdDSA,
	}
}

// signInAddress returns the provider's page for a trip.
func (p *provider) signInAddress(ctx context.Context, t *trip) (string, error) {
	discovered, err := p.discover(ctx)
	if err != nil {
		return "", err
	}
	config := oauth2.Config{
		ClientID:    p.login.ClientID,
		Endpoint:    discovered.Endpoint(),
		RedirectURL: p.redirectURI,
		Scopes:      p.scopes,
	}
	options := []oauth2.AuthCodeOption{oidc.Nonce(t.Nonce), oauth2.S256ChallengeOption(t.Verifier)}
	return config.AuthCodeURL(t.State, append(options, p.targets...)...), nil
}

// checkIssuer refuses an answer, even a refusal, that may be another provider's (RFC 9207, section 2.4).
func (p *provider) checkIssuer(ctx context.Context, answer url.Values) error {
	metadata, err := p.client.Metadata(ctx)
	if err != nil {
		return err
	}
	mustMatch := answer.Has("iss") || metadata.NamesIssuer
	if mustMatch && answer.Get("iss") != metadata.Issuer {
		return badRequest("invalid_request", "the answer may have come from another provider than this server's")
	}
	return nil
}

// verifyIDToken returns the ID token that is among the provider's tokens. It leaves the nonce to the caller.
func (p *provider) verifyIDToken(ctx context.Context, tokens *oauth2.Token) (*oidc.IDToken, error) {
	text, _ := tokens.Extra("id_token").(string)
	if text == "" {
		return nil, errNoIDToken
	}
	discovered, err := p.discover(ctx)
	if err != nil {
		return nil, err
	}
	idToken, err := discovered.Verifier(&oidc.Config{ClientID: p.login.ClientID}).Verify(ctx, text)
	if err != nil {
		return nil, fmt.Errorf("the provider's ID token is not valid: %w", err)
	}
	if idToken.Subject == "" {
		return nil, errors.New("the provider's ID token names no subject")
	}
	return idToken, nil
}

// personOf returns the person of an ID token. It may use the access token to ask for their claims.
func (p *provider) personOf(ctx context.Context, idToken *oidc.IDToken, tokens *oauth2.Token) (*person, error) {
	discovered, err := p.discover(ctx)
	if err != nil {
		return nil, err
	}
	who := &person{Issuer: p.login.Issuer, Subject: idToken.Subject, Claims: map[string][]string{}}
	isComplete, err := p.takeClaims(who, idToken.Claims)
	if err != nil {
		return nil, err
	}
	if !isComplete && discovered.UserInfoEndpoint() != "" {
		p.addUserInfo(ctx, discovered, tokens, who)
	}
	return who, nil
}

// identifyAgain returns the person of renewed tokens, which need have no nonce.
func (p *provider) identifyAgain(ctx context.Context, tokens *oauth2.Token) (*person, error) {
	idToken, err := p.verifyIDToken(ctx, tokens)
	if err != nil {
		return nil, err
	}
	return p.personOf(ctx, idToken, tokens)
}

// takeClaims gives a person those claims which the settings ask about and which they still lack.
// It reports whether they now have all.
func (p *provider) takeClaims(who *person, read func(into any) error) (isComplete bool, err error) {
	var text json.RawMessage
	if err := read(&text); err != nil {
		return false, err
	}
	claims, err := jsontree.Parse(text, jsontree.MaxDepth)
	if err != nil {
		return false, err
	}
	isComplete = true
	for _, name := range claimsAskedAbout(p.login) {
		if len(who.Claims[name]) == 0 {
			who.Claims[name] = claimValues(claims, name)
		}
		if len(who.Claims[name]) == 0 {
			isComplete = false
		}
	}
	return isComplete, nil
}

// addUserInfo asks for the claims that some providers leave out of the ID token. A failure is passed over, since a
// token that is meant for an API often may not ask. The person then lacks those claims, and the rights they give.
func (p *provider) addUserInfo(ctx context.Context, discovered *oidc.Provider, tokens *oauth2.Token, who *person) {
	info, err := discovered.UserInfo(oidc.ClientContext(ctx, p.client.HTTP()), oauth2.StaticTokenSource(tokens))
	if err == nil && info.Subject == who.Subject {
		_, _ = p.takeClaims(who, info.Claims)
	}
}
