package reply

import (
	"bytes"
	"context"
	"encoding/json"
	"mime"
	"net/http"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/media"
	"github.com/toolgate-mcp/toolgate/internal/redact"
)

// How many times its size a body takes while it is cleaned. Other text than JSON needs an outline as well.
const (
	jsonCleaningFactor = 2
	textCleaningFactor = 5
)

// readAndClean returns the body's text without its secrets. A binary body has none, and is dealt with here.
func (rd *reading) readAndClean(ctx context.Context) (content, error) {
	contentType := rd.response.Header.Get("Content-Type")
	mediaType := media.Essence(contentType)
	b := &body{response: rd.response, lease: rd.call.Lease, watch: rd.watchStream(mediaType)}
	defer b.watch.stop()

	err := b.readStart()
	charset := charsetOf(contentType, b.data)
	if err == nil && len(b.data) > 0 && !rd.isText(mediaType, charset, b) {
		b.watch.stop()
		rd.reply.isBinary = true
		return content{}, rd.readBinary(mediaType, b)
	}
	if err == nil {
		err = b.readAll()
	}
	if err != nil {
		when := b.watch.endOfStream(ctx)
		if when == "" || !b.brokeOff {
			return content{}, err
		}
		rd.endStream(b, when)
	}
	if len(b.data) == 0 {
		return content{}, nil
	}
	defer b.release()
	text, err := rd.decode(b.data, charset)
	if err != nil {
		return content{}, err
	}
	isCutStream := b.brokeOff && b.watch.isAnnounced
	return rd.clean(text, mediaType, isCutStream)
}

// isText goes by the content where the type is vague or plainly wrong.
func (rd *reading) isText(mediaType, charset string, b *body) bool {
	if media.IsJSON(mediaType) || strings.HasPrefix(charset, "utf-16") {
		return true
	}
	// "BM" marks a bitmap for the sniffer, but starts many a word too.
	looksLikeText := strings.HasPrefix(http.DetectContentType(bytes.TrimPrefix(b.data, []byte("BM"))), "text/")
	if media.IsText(mediaType) {
		return looksLikeText || bytes.IndexByte(b.data, 0) < 0
	}
	if !looksLikeText {
		return false
	}
	if isPlainlyBinary(mediaType) && !rd.reply.Failed {
		return false
	}
	// The type is vague and the content is text. It is a download, if downloads are saved and it is no API's JSON.
	isAnswer := startsLikeJSON(b.data) && rd.response.Header.Get("Content-Disposition") == ""
	isStream := b.watch != nil && b.watch.isAnnounced
	return isAnswer || isStream || mediaType == "" || !rd.maySave()
}

func isPlainlyBinary(mediaType string) bool {
	switch family, _, _ := strings.Cut(mediaType, "/"); family {
	case "image", "audio", "video", "font":
		return true
	}
	return mediaType == "application/pdf"
}

func startsLikeJSON(text []byte) bool {
	text = bytes.TrimLeft(text, "\uFEFF \t\r\n")
	return bytes.HasPrefix(text, []byte("{")) || bytes.HasPrefix(text, []byte("["))
}

// clean removes the secrets from a body's text. A series of JSON records becomes an array, even if it has only one.
func (rd *reading) clean(text []byte, mediaType string, isSeries bool) (content, error) {
	cost := textCleaningFactor * int64(len(text))
	if startsLikeJSON(text) {
		cost = jsonCleaningFactor * int64(len(text))
	}
	if err := rd.call.Lease.Charge(cost); err != nil {
		return content{}, err
	}
	cleaned := rd.removeSecrets(text, mediaType, isSeries)
	rd.call.Lease.Refund(max(cost-int64(cap(cleaned.data)), 0))
	return cleaned, nil
}

func (rd *reading) removeSecrets(text []byte, mediaType string, isSeries bool) content {
	if media.IsJSONSequence(mediaType) {
		const recordSeparator = "\x1e"
		text = bytes.ReplaceAll(text, []byte(recordSeparator), nil)
	}
	data, format := rd.call.Redactor.Body(text, mediaType, rd.call.Hint)
	if format == redact.Text {
		rd.noteIfBrokenJSON(text, mediaType)
		return content{data: data}
	}
	if rd.isFile(text, mediaType, format) {
		return content{data: rd.call.Redactor.Verbatim(text, mediaType, rd.call.Hint)}
	}
	if format == redact.JSONLines || isSeries {
		data = arrayOfLines(data)
	}
	return content{data: data, isJSON: true}
}

func arrayOfLines(lines []byte) []byte {
	lines = bytes.TrimSpace(lines)
	array := make([]byte, 0, len(lines)+len("[]"))
	array = append(array, '[')
	for line := range bytes.SplitSeq(lines, []byte("\n")) {
		if len(array) > len("[") {
			array = append(array, ',')
		}
		array = append(array, line...)
	}
	return append(array, ']')
}

// isFile reports whether text that is valid JSON or JSON Lines is a file, to be given back with its
// layout, and not the API's own answer under a careless media type.
func (rd *reading) isFile(text []byte, mediaType string, format redact.Format) bool {
	t := rd.call.Tool
	profileExpectsJSON := t.Entry.Result.JQ != "" || t.Entry.Paging.Cursor != "" || len(t.Entry.Fields) > 0
	if profileExpectsJSON || rd.reply.Failed {
		return false
	}
	isServedAsJSON := media.IsJSON(mediaType) || media.IsJSONLines(mediaType)
	if format == redact.JSONLines && !isServedAsJSON {
		return true
	}
	if rd.dispositionName() != "" {
		return !t.Replies().DeclaresJSON
	}
	return !isServedAsJSON && !t.Replies().DeclaresJSON && hasLayout(text)
}

// hasLayout reports whether JSON has spaces or line breaks inside it, which reading it as JSON would lose.
func hasLayout(text []byte) bool {
	var compact bytes.Buffer
	err := json.Compact(&compact, text)
	return err != nil || compact.Len() < len(bytes.TrimSpace(text))
}

func (rd *reading) dispositionName() string {
	disposition := rd.response.Header.Get("Content-Disposition")
	if disposition == "" {
		return ""
	}
	_, parameters, _ := mime.ParseMediaType(disposition) // one that cannot be read names no file
	return parameters["filename"]
}

// noteIfBrokenJSON speaks up when a body that claims to be JSON is not, since a part of it can look like the whole.
func (rd *reading) noteIfBrokenJSON(text []byte, mediaType string) {
	claimsJSON := media.IsJSON(mediaType) || media.IsJSONLines(mediaType)
	if !claimsJSON || len(bytes.TrimSpace(text)) == 0 {
		return
	}
	if startsLikeJSON(text) && rd.dispositionName() == "" {
		rd.reply.Incomplete = true
		rd.warn("The reply is not valid JSON, so it may be cut short or damaged. It is shown as text.")
	} else if !rd.reply.Failed {
		rd.warn("The reply is not valid JSON, though its type says so. It is shown as text.")
	}
}
