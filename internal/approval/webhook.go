package approval

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/plain"
)

// Notify posts a new request to the server's webhook. The body is {"text": …} and nothing else,
// since some chat services refuse other keys, and it holds no part of the request itself.
func (q *Queue) Notify(ctx context.Context, item Item, link string) error {
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	body, err := json.Marshal(map[string]string{"text": chatText(item, link)})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, q.Settings.Notify, bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	sign(request.Header, cmp.Or(q.Settings.Secret, q.Settings.Notify), item.ID, body)

	// A round trip, unlike a client, follows no redirect.
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered HTTP %d", response.StatusCode)
	}
	return nil
}

// withoutURL drops the URL from an error, since a webhook's is a secret.
func withoutURL(err error) error {
	if urlError, is := errors.AsType[*url.Error](err); is {
		return urlError.Err
	}
	return err
}

// sign adds the three headers of the Standard Webhooks specification.
func sign(header http.Header, secret, id string, body []byte) {
	key := []byte(secret)
	if encoded, isEncoded := strings.CutPrefix(secret, "whsec_"); isEncoded {
		if decoded, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			key = decoded
		}
	}
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s.%s.%s", id, timestamp, body)
	header.Set("Webhook-Id", id)
	header.Set("Webhook-Timestamp", timestamp)
	header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
}

func chatText(item Item, link string) string {
	text := asCode(item.Caller) + " needs approval for " + asCode(item.Tool)
	if item.Summary != "" {
		text += ": " + asCode(item.Summary)
	}
	return text + "\n" + link
}

// asCode quotes text so that chat services make no mention, link or markup of it.
func asCode(text string) string {
	const longest = 300
	inert := strings.NewReplacer("`", "'", "<", "‹", ">", "›", "@", "＠", "://", ":∕∕")
	return "`" + inert.Replace(plain.Clip(plain.Line(text), longest)) + "`"
}
