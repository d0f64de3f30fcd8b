package authserver

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/origin"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/store"
)

const (
	longestClientName = 80
	// longestClientID keeps an authorization request within the URLs that proxies take.
	longestClientID = 3000
	// publicClient is the authentication method of a client that has no secret.
	publicClient = "none"
)

func authMethods() []string {
	return []string{publicClient, "client_secret_basic", "client_secret_post"}
}

func grantTypes() []string { return []string{"authorization_code", "refresh_token"} }

// clientMetadata is what a client says about itself (RFC 7591), when it registers or in its document.
type clientMetadata struct {
	ID           string   `json:"client_id"`
	Name         string   `json:"client_name"`
	RedirectURIs []string `json:"redirect_uris"`
	AuthMethod   string   `json:"token_endpoint_auth_method"`
	// AuthMethods are further ones that the client can use.
	AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
}

// client is a program that asks for tokens. The ID of one that has registered is this very value, signed.
type client struct {
	// Nonce tells apart clients that have registered alike.
	Nonce        string   `json:"nonce,omitempty"`
	Name         string   `json:"name,omitempty"`
	RedirectURIs []string `json:"uris"`
	HasSecret    bool     `json:"secret,omitempty"`
}

// newClient keeps only the redirect URIs that may be used, since some clients list one of each kind.
func (s *Server) newClient(metadata *clientMetadata) (*client, error) {
	c := &client{Name: plain.Clip(plain.Line(metadata.Name), longestClientName)}
	for _, uri := range metadata.RedirectURIs {
		if mayRedirectTo(uri, s.login.AppSchemes) {
			c.RedirectURIs = append(c.RedirectURIs, uri)
		}
	}
	if len(c.RedirectURIs) == 0 {
		return nil, badRequest("invalid_redirect_uri", fmt.Sprintf("the client needs a redirect URI with https, "+
			"or with http on loopback, of at most %d characters and with no fragment; "+
			"the operator can list an app's own scheme in server.oauth.login.app_schemes", longestURI))
	}
	return c, nil
}

// register serves dynamic client registration (RFC 7591). It stores nothing, so there is no table to fill.
func (s *Server) register(w http.ResponseWriter, r *http.Request) error {
	var metadata clientMetadata
	if err := readBody(w, func() error { return json.NewDecoder(r.Body).Decode(&metadata) }); err != nil {
		return badRequest("invalid_client_metadata", fmt.Sprintf("send a JSON object of at most %d bytes", largestBody))
	}
	if metadata.AuthMethod == "" {
		metadata.AuthMethod = publicClient
	}
	if !slices.Contains(authMethods(), metadata.AuthMethod) {
		return badRequest("invalid_client_metadata",
			"token_endpoint_auth_method must be none, client_secret_basic or client_secret_post")
	}
	c, err := s.newClient(&metadata)
	if err != nil {
		return err
	}
	c.Nonce = rand.Text()
	c.HasSecret = metadata.AuthMethod != publicClient
	id, err := s.signer.sign(r.Context(), forClientID, c, store.Forever)
	if err != nil {
		return err
	}
	if len(id) > longestClientID {
		return badRequest("invalid_redirect_uri", "the redirect URIs are too long together; register fewer")
	}

	registration := map[string]any{
		"client_id":                  id,
		"client_id_issued_at":        time.Now().Unix(),
		"client_name":                c.Name,
		"redirect_uris":              c.RedirectURIs,
		"token_endpoint_auth_method": metadata.AuthMethod,
		"grant_types":                grantTypes(),
		"response_types":             []string{"code"},
	}
	if c.HasSecret {
		secret, err := s.signer.sign(r.Context(), forClientSecret, c.Nonce, store.Forever)
		if err != nil {
			return err
		}
		registration["client_secret"] = secret
		registration["client_secret_expires_at"] = 0 // never
	}
	writeJSON(w, http.StatusCreated, registration)
	return nil
}

func unknownClient(status int) *refusal {
	return &refusal{
		status: status,
		code:   "invalid_client",
		reason: "the client is not registered here, or its secret is wrong; " +
			"remove this server from the client and add it again",
	}
}

// isDocument reports whether a client's ID is to be taken as the URL of its metadata.
func (s *Server) isDocument(id string) bool { return s.login.ClientDocuments && origin.IsURL(id) }

// findClient returns the client of an authorization request.
func (s *Server) findClient(ctx context.Context, id string) (*client, error) {
	if s.isDocument(id) {
		metadata, err := s.documents.read(ctx, id)
		if err != nil {
			return nil, err
		}
		return s.newClient(metadata)
	}
	var c client
	err := s.signer.open(ctx, forClientID, id, &c)
	if errors.Is(err, errNotSigned) {
		return nil, unknownClient(http.StatusBadRequest)
	}
	return &c, err
}

// authenticateClient returns the ID of the client that calls the token or the revocation endpoint.
func (s *Server) authenticateClient(r *http.Request, form url.Values) (string, error) {
	id, secret := clientCredentials(r, form)
	// A client with a metadata document has no secret, and its document was read before it got a code.
	if s.isDocument(id) {
		return id, nil
	}
	err := s.checkRegistration(r.Context(), id, secret)
	if errors.Is(err, errNotSigned) {
		return "", unknownClient(http.StatusUnauthorized)
	}
	return id, err
}

// checkRegistration returns errNotSigned unless a client has registered here, and has its secret if it got one.
func (s *Server) checkRegistration(ctx context.Context, id, secret string) error {
	var c client
	if err := s.signer.open(ctx, forClientID, id, &c); err != nil {
		return err
	}
	if !c.HasSecret {
		return nil
	}
	var nonce string
	if err := s.signer.open(ctx, forClientSecret, secret, &nonce); err != nil {
		return err
	}
	if nonce != c.Nonce {
		return errNotSigned
	}
	return nil
}

// clientCredentials returns a client's ID and secret, from HTTP Basic or else from the form.
func clientCredentials(r *http.Request, form url.Values) (id, secret string) {
	escapedID, escapedSecret, hasBasic := r.BasicAuth()
	if !hasBasic {
		return form.Get("client_id"), form.Get("client_secret")
	}
	// A bad escape leaves the text empty, which no client has.
	id, _ = url.QueryUnescape(escapedID)
	secret, _ = url.QueryUnescape(escapedSecret)
	return id, secret
}
