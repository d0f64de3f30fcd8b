package upstream

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/origin"
	"github.com/toolgate-mcp/toolgate/internal/redact"
)

// Why a redirect is not followed.
var (
	errBadLocation  = errors.New("its Location is not a plain http or https URL")
	errUnclearWrite = errors.New("it does not say whether the write was done, so look before you repeat it; " +
		"the operator should check the base URL")
	errForeignWrite = errors.New("it leads to another origin, where only a read is followed; " +
		"the operator can list that origin in api.origins")
	errForeignCredential = errors.New("it would carry a credential to another origin")
)

func isRedirect(reply *http.Response) bool {
	switch reply.StatusCode {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther,
		http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return reply.Header.Get("Location") != ""
	}
	return false
}

// follow returns the hop that a redirect asks for, or why it is not taken.
func (e *exchange) follow(reply *http.Response) (hop, error) {
	target, err := e.hop.target.Parse(reply.Header.Get("Location"))
	if err != nil || !origin.IsWeb(target) || target.User != nil {
		return hop{}, errBadLocation
	}
	target.Fragment = ""
	target.RawQuery = strings.ReplaceAll(e.call.Credentials.WithoutQuery(target.RawQuery), " ", "%20")
	if limit := e.client.profile.Limits.Redirects; e.redirects >= limit {
		return hop{}, fmt.Errorf("there were more than %d redirects (limits.redirects)", limit)
	}

	base := e.client.baseFor(e.call.Request.Tool.Operation)
	isHome := e.client.trusts(target) || origin.Same(target, base)
	next := e.hop
	next.target = target
	next.isForeign = e.hop.isForeign || !isHome
	if reply.StatusCode == http.StatusSeeOther {
		next = next.asRead()
	}
	if mayRepeatWrite(reply.StatusCode, e.hop, next) {
		return hop{}, errUnclearWrite
	}
	if next.isForeign {
		if err := e.checkForeign(next); err != nil {
			return hop{}, err
		}
	}
	if isHome {
		return next, e.call.Redirect(next.method, target, base.EscapedPath())
	}
	return next, nil
}

// asRead returns the request for the result that a 303 points to.
func (h hop) asRead() hop {
	if h.method != http.MethodHead {
		h.method = http.MethodGet
	}
	h.hasBody = false
	h.isWrite = false
	return h
}

// mayRepeatWrite reports whether following a redirect could do a write twice.
func mayRepeatWrite(status int, from, to hop) bool {
	switch status {
	case http.StatusMovedPermanently, http.StatusFound:
		// Servers use these both for "ask there" and for "done, now look there".
		isReadMethod := from.method == http.MethodGet || from.method == http.MethodHead || from.method == "QUERY"
		return from.isWrite || !isReadMethod
	case http.StatusSeeOther:
		// Where a GET writes, reading its own path writes again.
		return from.isWrite && to.method == from.method && to.target.Path == from.target.Path
	}
	// A 307 or 308 says that the request was not carried out here.
	return false
}

// checkForeign returns why a hop outside the trusted origins is not taken, or nil.
func (e *exchange) checkForeign(next hop) error {
	isFetch := !next.hasBody && (next.method == http.MethodGet || next.method == http.MethodHead)
	if !isFetch || !e.call.Request.Tool.Hints.ReadOnly {
		return errForeignWrite
	}
	address := next.target.String()
	if e.call.Leaks([]byte(address)) {
		return errForeignCredential
	}
	// Leaks was made before the call, and does not know a secret that has been renewed since.
	if redact.New(redact.Rules{Values: e.call.Credentials.Secrets}).Leaks([]byte(address)) {
		return errForeignCredential
	}
	return nil
}
