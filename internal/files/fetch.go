package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
)

// IsURL reports whether ref is an http or https URL, in any letter case.
func IsURL(ref string) bool {
	scheme, _, ok := strings.Cut(ref, "://")
	return ok && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

// Fetch downloads a URL to a private temporary file, so that its length is
// known and a failed download is never passed on. Unless progress is nil, it is
// called as bytes arrive, with a total of zero when the server gives none.
func (g *Guard) Fetch(ctx context.Context, url string, progress func(done, total int64)) (*File, error) {
	limited, cancel := context.WithTimeout(ctx, g.policy.Timeout)
	defer cancel()
	file, err := g.fetch(limited, url, progress)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("the download took longer than %s; try again, or the operator can raise %s", g.policy.Timeout, g.policy.TimeoutSetting)
	}
	return file, err
}

func (g *Guard) fetch(ctx context.Context, ref string, progress func(done, total int64)) (*File, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, ref, nil)
	if err != nil {
		return nil, errors.New("the URL is malformed; write one like https://example.com/report.pdf")
	}
	request.Header.Set("Accept", "*/*")
	request.Header.Set("User-Agent", g.policy.UserAgent)
	client := http.Client{Transport: g.transport, CheckRedirect: g.checkRedirect}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // The URL may be a signed one that a redirect gave.
	}
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if err := g.checkResponse(response); err != nil {
		return nil, err
	}
	var body io.Reader = response.Body
	if progress != nil {
		body = &progressReader{from: body, total: max(response.ContentLength, 0), report: progress}
	}
	file, err := g.spool(body)
	if err != nil {
		return nil, err
	}
	contentType := response.Header.Get("Content-Type")
	file.Name = safeName(request.URL.Path, "")
	if _, extension := splitExtension(file.Name); extension == "" {
		file.Name = cmp.Or(offeredName(response), file.Name, "document")
	}
	file.MediaType = mediaTypeOf(file.Name, contentType)
	return file, nil
}

func (g *Guard) checkRedirect(_ *http.Request, earlier []*http.Request) error {
	if len(earlier) > g.policy.MaxRedirects {
		return fmt.Errorf("the URL redirects more than the limit of %d times; give the file's direct URL", g.policy.MaxRedirects)
	}
	return nil
}

// checkResponse refuses a reply whose body is not the whole file.
func (g *Guard) checkResponse(response *http.Response) error {
	// The transport has undone gzip, the one encoding that it asks for.
	encoding := strings.ToLower(response.Header.Get("Content-Encoding"))
	switch status := response.StatusCode; {
	case status/100 != 2, status == http.StatusNoContent, status == http.StatusPartialContent:
		return fmt.Errorf("the URL answered %d %s instead of a file; check that it is right and needs no login", status, http.StatusText(status))
	case slices.ContainsFunc([]string{"br", "compress", "deflate", "gzip", "zstd"}, func(name string) bool { return strings.Contains(encoding, name) }):
		return fmt.Errorf("the URL answered in the encoding %.20q, which was not asked for; download the file and give its path", encoding)
	case response.ContentLength > g.policy.MaxBytes:
		return g.tooLarge()
	}
	return nil
}

// offeredName returns the safe form of the name in Content-Disposition, or "".
func offeredName(response *http.Response) string {
	_, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Disposition"))
	return safeName(parameters["filename"], "")
}

func (g *Guard) spool(body io.Reader) (*File, error) {
	content, err := os.CreateTemp("", "toolgate-*")
	if err != nil {
		return nil, fmt.Errorf("cannot keep the download in the temporary folder: %w", withoutPath(err))
	}
	// Removed at once, it cannot outlive a crash. Windows waits until it is closed.
	file := &File{content: content, removeOnClose: os.Remove(content.Name()) != nil}
	if file.Size, err = g.copyWithinLimit(content, body); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

type progressReader struct {
	from        io.Reader
	done, total int64
	report      func(done, total int64)
}

func (r *progressReader) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	if n > 0 {
		r.done += int64(n)
		r.report(r.done, r.total)
	}
	return n, err
}
