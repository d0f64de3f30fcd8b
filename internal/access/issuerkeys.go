package access

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/sync/singleflight"

	"github.com/toolgate-mcp/toolgate/internal/credential"
)

const (
	// keysFreshFor is how long keys are used before they are read again, so that a withdrawn one stops counting.
	keysFreshFor = 15 * time.Minute
	// keysUsableFor is how long they are used while they cannot be read again.
	keysUsableFor = time.Hour
	// The pauses after a read that failed: before a token that needs the read, and before one that does not.
	neededRetry  = time.Second
	routineRetry = time.Minute

	issuerTimeout     = 5 * time.Second
	largestIssuerFile = 1 << 20
)

var (
	errBadSignature = errors.New("none of the issuer's keys made the signature")
	errIssuerSilent = errors.New("the issuer does not answer; try again shortly")
)

// publicKeyAlgorithms leaves out none and the shared secrets, with which anyone could sign.
func publicKeyAlgorithms() []jose.SignatureAlgorithm {
	return []jose.SignatureAlgorithm{
		jose.RS256, jose.RS384, jose.RS512,
		jose.PS256, jose.PS384, jose.PS512,
		jose.ES256, jose.ES384, jose.ES512,
		jose.EdDSA,
	}
}

// issuerKeys keeps an issuer's public keys up to date.
type issuerKeys struct {
	source  keySource
	latest  atomic.Pointer[keySet]
	reading singleflight.Group
}

// keySet is the keys as they were last read, and how the last try went. It never changes.
type keySet struct {
	keys     []jose.JSONWebKey
	readAt   time.Time
	renewAt  time.Time
	failure  error
	failedAt time.Time
}

func (k *issuerKeys) current() *keySet {
	if set := k.latest.Load(); set != nil {
		return set
	}
	return &keySet{}
}

// verify returns a token's payload. Its error is errBadSignature, or says why the keys cannot be read.
func (k *issuerKeys) verify(token *jose.JSONWebSignature) ([]byte, error) {
	set := k.current()
	isDue := !time.Now().Before(set.renewAt)
	if isDue {
		set = k.renew()
	}
	payload, err := set.verify(token)
	if err == nil || isDue {
		return payload, err
	}
	if set.failure != nil && time.Since(set.failedAt) < neededRetry {
		return nil, err
	}
	// The issuer may have begun to sign with a new key.
	return k.renew().verify(token)
}

func (s *keySet) verify(token *jose.JSONWebSignature) ([]byte, error) {
	if s.failure != nil && time.Since(s.readAt) > keysUsableFor {
		return nil, s.failure
	}
	keyID := token.Signatures[0].Protected.KeyID
	isKnownKey := false
	for _, key := range s.keys {
		if keyID != "" && key.KeyID != keyID {
			continue
		}
		isKnownKey = keyID != ""
		if payload, err := token.Verify(key); err == nil {
			return payload, nil
		}
	}
	if s.failure != nil && !isKnownKey {
		return nil, s.failure
	}
	return nil, errBadSignature
}

// renew reads the keys, once for all the requests that wait. If that fails, the old keys stay.
func (k *issuerKeys) renew() *keySet {
	_, _, _ = k.reading.Do("", func() (any, error) {
		keys, err := k.source.read()
		now := time.Now()
		if err == nil {
			k.latest.Store(&keySet{keys: keys, readAt: now, renewAt: now.Add(keysFreshFor)})
			return nil, nil
		}
		old := *k.current()
		old.failure = err
		old.failedAt = now
		old.renewAt = now.Add(routineRetry)
		k.latest.Store(&old)
		return nil, nil
	})
	return k.current()
}

// keySource is where an issuer's keys are.
type keySource struct {
	issuer string
	url    string // "" to take it from the issuer's metadata
}

// read returns errors that a stranger may see, and so leaves out addresses.
func (s keySource) read() ([]jose.JSONWebKey, error) {
	client := &http.Client{Timeout: issuerTimeout}
	address, err := s.keysURL(client)
	if err != nil {
		return nil, err
	}
	var set struct {
		Keys []json.RawMessage `json:"keys"`
	}
	if err := getJSON(client, address, &set); err != nil {
		return nil, err
	}
	var keys []jose.JSONWebKey
	for _, text := range set.Keys {
		// RFC 7517 has a reader pass over the keys that it does not understand.
		var key jose.JSONWebKey
		if err := json.Unmarshal(text, &key); err == nil && key.Use != "enc" {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return nil, errors.New("it publishes none; the operator should check server.oauth.jwks_url")
	}
	return keys, nil
}

func (s keySource) keysURL(client *http.Client) (string, error) {
	if s.url != "" {
		return s.url, nil
	}
	metadata, err := credential.Discover(context.Background(), client, s.issuer)
	if errors.As(err, new(*url.Error)) {
		return "", errIssuerSilent
	}
	if err != nil || metadata.Issuer != s.issuer || metadata.KeysURL == "" {
		return "", errors.New("it publishes no metadata under exactly that name; " +
			"the operator should check server.oauth.issuer, or set jwks_url")
	}
	return metadata.KeysURL, nil
}

func getJSON(client *http.Client, address string, into any) error {
	reply, err := client.Get(address)
	if err != nil {
		return errIssuerSilent
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("the issuer answers with the status %d; try again shortly", reply.StatusCode)
	}
	if err := json.NewDecoder(io.LimitReader(reply.Body, largestIssuerFile)).Decode(into); err != nil {
		return errors.New("the issuer's answer is not the JSON that it should be; try again shortly")
	}
	return nil
}
