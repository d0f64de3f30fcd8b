// Package authtest plays a person's browser for tests of signing in.
//
// It keeps cookies and posts forms, but runs no script and follows a redirect only when it is told to.
package authtest

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

// Browser has cookies of its own.
type Browser struct {
	t      testing.TB
	client *http.Client
}

// NewBrowser returns a browser that sends its requests through a transport, or with nil through the network.
func NewBrowser(t testing.TB, transport http.RoundTripper) *Browser {
	jar, _ := cookiejar.New(nil) // It never fails.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Browser{t: t, client: &http.Client{Transport: transport, Jar: jar, CheckRedirect: stay}}
}

// Page is an answer that a browser got.
type Page struct {
	URL    *url.URL
	Status int
	Header http.Header
	Text   string
}

// Location returns where the page redirects to, or "".
func (p *Page) Location() string {
	location := p.Header.Get("Location")
	next, err := p.URL.Parse(location)
	if location == "" || err != nil {
		return ""
	}
	return next.String()
}

// Answer returns the parameters with which the page redirects.
func (p *Page) Answer() url.Values {
	_, query, _ := strings.Cut(p.Location(), "?")
	answer, _ := url.ParseQuery(query)
	return answer
}

// Open gets an address.
func (b *Browser) Open(address string) *Page {
	b.t.Helper()
	return b.Send(http.MethodGet, address, "")
}

var hiddenField = regexp.MustCompile(`<input type="hidden" name="([^"]+)" value="([^"]*)"`)

// Submit posts a page's hidden fields and the entered ones to an address, which may be relative to the page.
// Further arguments are headers' names and values.
func (b *Browser) Submit(page *Page, action string, entered url.Values, header ...string) *Page {
	b.t.Helper()
	fields := url.Values{}
	for _, field := range hiddenField.FindAllStringSubmatch(page.Text, -1) {
		fields.Set(field[1], html.UnescapeString(field[2]))
	}
	for name, values := range entered {
		fields[name] = values
	}
	target, err := page.URL.Parse(action)
	if err != nil {
		b.t.Fatal(err)
	}
	return b.Send(http.MethodPost, target.String(), fields.Encode(), header...)
}

// Send makes any request. Its body is a form unless a header says otherwise.
func (b *Browser) Send(method, address, body string, header ...string) *Page {
	b.t.Helper()
	request, err := http.NewRequestWithContext(b.t.Context(), method, address, strings.NewReader(body))
	if err != nil {
		b.t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i+1 < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	reply, err := b.client.Do(request)
	if err != nil {
		b.t.Fatal(err)
	}
	defer func() { _ = reply.Body.Close() }()
	text, err := io.ReadAll(reply.Body)
	if err != nil {
		b.t.Fatal(err)
	}
	return &Page{URL: request.URL, Status: reply.StatusCode, Header: reply.Header, Text: string(text)}
}
