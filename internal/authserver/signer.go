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
// What it seals they cannot read either. Its keys are in the store, where every replica finds them after any restart.
type signer struct{ records records }

type signedValue struct {
	Format  int             `json:"v"`
	Purpose purpose         `json:"for"`
	Expires int64           `json:"exp"`
	Value   json.RawMessage `json:"value"`
}

// The names of the keys in the store. Each serves one algorithm.
const (
	signingKey = ""
	sealingKey = "sealing"
)

// sealingCipher stays safe however many values strangers have sealed with one key, which GCM would not.
const sealingCipher = jose.A128CBC_HS256

// key returns a key, which the first replica that needs it makes.
func (s signer) key(ctx context.Context, name string) ([]byte, error) {
	const keyBytes = 32
	key, err := load[[]byte](ctx, s.records, signingKeyBucket, name)
	if err != nil {
		return nil, err
	}
	if key != nil {
		return *key, nil
	}
	made := make([]byte, keyBytes)
	_, _ = rand.Read(made) // It never fails.
	err = update(ctx, s.records, signingKeyBucket, name, func(old *[]byte) (*[]byte, time.Duration, error) {
		if old != nil {
			made = *old
		}
		return &made, store.Forever, nil
	})
	return made, err
}

// sign returns a value as a JSON Web Signature.
func (s signer) sign(ctx context.Context, use purpose, value any, life time.Duration) (string, error) {
	key, err := s.key(ctx, signingKey)
	if err != nil {
		return "", err
	}
	payload, err := writePayload(use, value, life)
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
	key, err := s.key(ctx, signingKey)
	if err != nil {
		return err
	}
	payload, err := signature.Verify(key)
	if err != nil {
		return errNotSigned
	}
	return readPayload(payload, use, value)
}

// seal is like sign, for a value that has secrets. It returns a JSON Web Encryption.
func (s signer) seal(ctx context.Context, use purpose, value any, life time.Duration) (string, error) {
	key, err := s.key(ctx, sealingKey)
	if err != nil {
		return "", err
	}
	payload, err := writePayload(use, value, life)
	if err != nil {
		return "", err
	}
	encrypter, err := jose.NewEncrypter(sealingCipher, jose.Recipient{Algorithm: jose.DIRECT, Key: key}, nil)
	if err != nil {
		return "", err
	}
	sealed, err := encrypter.Encrypt(payload)
	if err != nil {
		return "", err
	}
	return sealed.CompactSerialize()
}

// unseal reads what seal returned into value. Its error is errNotSigned, or the store's.
func (s signer) unseal(ctx context.Context, use purpose, text string, value any) error {
	sealed, err := jose.ParseEncryptedCompact(text,
		[]jose.KeyAlgorithm{jose.DIRECT}, []jose.ContentEncryption{sealingCipher})
	if err != nil {
		return errNotSigned
	}
	key, err := s.key(ctx, sealingKey)
	if err != nil {
		return err
	}
	payload, err := sealed.Decrypt(key)
	if err != nil {
		return errNotSigned
	}
	return readPayload(payload, use, value)
}

func writePayload(use purpose, value any, life time.Duration) ([]byte, error) {
	content, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return json.Marshal(signedValue{
		Format:  format,
		Purpose: use,
		Expires: time.Now().Add(life).Unix(),
		Value:   content,
	})
}

func readPayload(payload []byte, use purpose, value any) error {
	var signed signedValue
	if err := json.Unmarshal(payload, &signed); err != nil {
		return errNotSigned
	}
	if signed.Format != format || signed.Purpose != use || time.Now().Unix() >= signed.Expires {
		return errNotSigned
	}
	return json.Unmarshal(signed.Value, value)
}
