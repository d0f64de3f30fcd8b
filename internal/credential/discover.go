package credential

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/origin"
)

// Metadata is what an authorization server publishes about itself. An endpoint that it lacks is empty.
type Metadata struct {
	Issuer           string `json:"issuer"`
	AuthorizationURL string `json:"authorization_endpoint"`
	TokenURL         string `json:"token_endpoint"`
	DeviceURL        string `json:"device_authorization_endpoint"`
	RevocationURL    string `json:"revocation_endpoint"`
	KeysURL          string `json:"jwks_uri"`
	UserInfoURL      string `json:"userinfo_endpoint"`
	// NamesIssuer says that each answer to an authorization request has the parameter iss (RFC 9207).
	NamesIssuer bool `json:"authorization_response_iss_parameter_supported"`
}

// Discover reads an issuer's metadata, where OpenID Connect or RFC 8414 puts it.
// The metadata must name that issuer, give or take a last slash.
func Discover(ctx context.Context, client *http.Client, issuer string) (*Metadata, error) {
	issuer = strings.TrimSuffix(issuer, "/")
	u, ok := origin.Parse(issuer)
	if !ok {
		return nil, errors.New("the issuer is not an http or https URL")
	}
	places := []string{
		issuer + "/.well-known/openid-configuration",
		origin.Of(u).String() + "/.well-known/oauth-authorization-server" + u.EscapedPath(),
	}
	for _, place := range places {
		metadata, err := readMetadata(ctx, client, place)
		if err != nil {
			return nil, fmt.Errorf("the issuer does not answer: %w", err)
		}
		if strings.TrimSuffix(metadata.Issuer, "/") == issuer {
			return metadata, metadata.checkEndpoints(origin.IsSecure(u))
		}
	}
	return nil, errors.New("the issuer publishes no metadata under exactly that name")
}

// readMetadata returns empty metadata for a reply that holds none.
func readMetadata(ctx context.Context, client *http.Client, place string) (*Metadata, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, place, nil)
	if err != nil {
		return nil, err
	}
	reply, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	var metadata Metadata
	isJSON := json.NewDecoder(io.LimitReader(reply.Body, longestReply)).Decode(&metadata) == nil
	if !isJSON || reply.StatusCode != http.StatusOK {
		return &Metadata{}, nil
	}
	return &metadata, nil
}

// checkEndpoints refuses an endpoint that a browser must not be sent to, or that is less safe than the issuer.
func (m *Metadata) checkEndpoints(issuerIsSecure bool) error {
	endpoints := []string{m.AuthorizationURL, m.TokenURL, m.DeviceURL, m.RevocationURL, m.KeysURL, m.UserInfoURL}
	for _, endpoint := range endpoints {
		if endpoint == "" {
			continue
		}
		u, ok := origin.Parse(endpoint)
		if !ok || (issuerIsSecure && !origin.IsSecure(u)) {
			return errors.New("the issuer's metadata names an endpoint that is not an https URL")
		}
	}
	return nil
}
