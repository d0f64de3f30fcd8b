package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"os"
	"strings"
)

// Fetch downloads a URL to a private temporary file, so that its length is
// known and a failed download is never passed on. Unless progress is nil, it is
// called as bytes arrive, with a total of zero when the server gives none.
func (g *Guard) Fetch(ctx context.Context, url string, progress func(done, total int64)) (*File, error) {
	limited, cancel := context.WithTimeout(ctx, g.policy.Timeout)
	defer cancel()
	file, err := g.fetch(limited, url, progress)
	ranOutOfTime := limited.Err() != nil && ctx.Err() == nil
	if err != nil && ranOutOfTime {
		return nil, fmt.Errorf("the download took longer than %s; try again, or the operator can raise %s",
			g.policy.Timeout, g.policy.TimeoutSetting)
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
		body = Counting(body, max(response.ContentLength, 0), progress)
	}
	file, err := g.spool(body)
	if err != nil {
		return nil, err
	}
	file.Name = fetchedName(request.URL, response)
	file.MediaType = mediaTypeOf(file.Name, response.Header.Get("Content-Type"))
	return file, nil
}

// fetchedName prefers the name in the URL if that has an extension, and then the one that the server offers.
func fetchedName(asked *url.URL, response *http.Response) string {
	name := safeName(asked.Path, "document")
	if _, extension := splitExtension(name); extension != "" {
		return name
	}
	_, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Disposition")) // A bad header offers no name.
	return safeName(parameters["filename"], name)
}

func (g *Guard) checkRedirect(_ *http.Request, earlier []*http.Request) error {
	if len(earlier) > g.policy.MaxRedirects {
		return fmt.Errorf("the URL redirects more than the limit of %d times; give the file's direct URL",
			g.policy.MaxRedirects)
	}
	return nil
}

// checkResponse refuses a reply whose body is not the whole file.
func (g *Guard) checkResponse(response *http.Response) error {
	status := response.StatusCode
	isSuccess := status >= http.StatusOK && status < http.StatusMultipleChoices
	if !isSuccess || status == http.StatusNoContent || status == http.StatusPartialContent {
		return fmt.Errorf("the URL answered %d %s instead of a file; check that it is right and needs no login",
			status, http.StatusText(status))
	}
	// The transport has undone gzip, the one encoding that it asks for.
	encoding := strings.ToLower(response.Header.Get("Content-Encoding"))
	for _, compression := range []string{"br", "compress", "deflate", "gzip", "zstd"} {
		if strings.Contains(encoding, compression) {
			return fmt.Errorf("the URL answered in the encoding %.20q, which was not asked for; "+
				"download the file and give its path", encoding)
		}
	}
	if response.ContentLength > g.policy.MaxBytes {
		return g.tooLarge()
	}
	return nil
}

// spool copies a body to a temporary file.
func (g *Guard) spool(body io.Reader) (*File, error) {
	content, err := os.CreateTemp("", "toolgate-*")
	if err != nil {
		return nil, fmt.Errorf("cannot keep the file in the temporary folder: %w", withoutPath(err))
	}
	// A file that is removed at once cannot outlive a crash. Windows allows that only once it is closed.
	removeErr := os.Remove(content.Name())
	file := &File{content: content, removeOnClose: removeErr != nil}
	file.Size, err = g.copyWithinLimit(content, body)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
