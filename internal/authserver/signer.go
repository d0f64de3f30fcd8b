package authserver

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/toolgate-mcp/toolgate/internal/store"
)

// A purpose says what a signed value is, so that none can pass for one of another kind.
type purpose string

const (
	forClientID     purpose = "client"
	forClientSecret purpose = "secret"
	forConsent      purpose = "consent"
	forProviderTrip purpose = "trip"
)

// errNotSigned means that a value is not one that this server signed for that purpose, or that it has expired.
var errNotSigned = errors.New("the value is not this server's, or has expired")

// signer lets clients and browsers hold values for the server, which they can read but not change.
// Its key is in the store, where every replica finds it after any restart.
type signer struct{ records records }

type signedValue struct {
	Format  int             `json:"v"`
	Purpose purpose         `json:"for"`
	Expires int64           `json:"exp"`
	Value   json.RawMessage `json:"value"`
}

// key returns the signing key, which the first replica that needs one makes.
func (s signer) key(ctx context.Context) ([]byte, error) {
	const keyBytes = 32
	key, err := load[[]byte](ctx, s.records, signingKeyBucket, "")
	if err != nil {
		return nil, err
	}
	if key != nil {
		return *key, nil
	}
	made := make([]byte, keyBytes)
	_, _ = rand.Read(made) // It never fails.
	err = update(ctx, s.records, signingKeyBucket, "", func(old *[]byte) (*[]byte, time.Duration, error) {
		if old != nil {
			made = *old
		}
		return &made, store.Forever, nil
	})
	return made, err
}

// sign returns a value as a JSON Web Signature.
func (s signer) sign(ctx context.Context, use purpose, value any, life time.Duration) (string, error) {
	key, err := s.key(ctx)
	if err != nil {
		return "", err
	}
	content, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	payload, err := json.Marshal(signedValue{
		Format:  format,
		Purpose: use,
		Expires: time.Now().Add(life).Unix(),
		Value:   content,
	})
	if err != nil {
		return "", err
	}
	hmac, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.HS256, Key: key}, nil)
	if err != nil {
		return "", err
	}
	signature, err := hmac.Sign(payload)
	if err != nil {
		return "", err
	}
	return signature.CompactSerialize()
}

// open reads what sign returned into value. Its error is errNotSigned, or the store's.
func (s signer) open(ctx context.Context, use purpose, text string, value any) error {
	signature, err := jose.ParseSignedCompact(text, []jose.SignatureAlgorithm{jose.HS256})
	if err != nil {
		return errNotSigned
	}
	key, err := s.key(ctx)
	if err != nil {
		return err
	}
	payload, err := signature.Verify(key)
	if err != nil {
		return errNotSigned
	}
	var signed signedValue
	if err := json.Unmarshal(payload, &signed); err != nil {
		return errNotSigned
	}
	if signed.Format != format || signed.Purpose != use || time.Now().Unix() >= signed.Expires {
		return errNotSigned
	}
	return json.Unmarshal(signed.Value, value)
}
