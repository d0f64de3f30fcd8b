package reply

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/toolgate-mcp/toolgate/internal/media"
)

// decodingFactor is the most that a text grows on its way to UTF-8.
const decodingFactor = 3

// charsetOf returns a body's charset in lower case, by its byte order mark, its type or its XML prolog; or "".
func charsetOf(contentType string, start []byte) string {
	switch {
	case bytes.HasPrefix(start, []byte("\uFEFF")):
		return "utf-8"
	case bytes.HasPrefix(start, []byte("\xFF\xFE")) && media.IsText(contentType):
		return "utf-16le"
	case bytes.HasPrefix(start, []byte("\xFE\xFF")) && media.IsText(contentType):
		return "utf-16be"
	}
	if strings.Contains(contentType, ";") {
		if declared := media.Charset(contentType); declared != "" {
			return strings.ToLower(declared)
		}
	}
	return prologCharset(start)
}

// prologCharset reads a start such as <?xml version="1.0" encoding="ISO-8859-1"?>.
func prologCharset(start []byte) string {
	if !bytes.HasPrefix(start, []byte("<?xml")) {
		return ""
	}
	prolog, _, _ := bytes.Cut(start, []byte("?>"))
	_, quoted, _ := strings.Cut(strings.ToLower(string(prolog)), "encoding=")
	values := strings.FieldsFunc(quoted, func(r rune) bool { return r == '"' || r == '\'' || r == ' ' })
	// A prolog that could be read as ASCII is not in UTF-16, whatever it says.
	if len(values) == 0 || strings.HasPrefix(values[0], "utf") {
		return ""
	}
	return values[0]
}

// decode returns a text in UTF-8, as far as that can be done, and names what is lost.
func (rd *reading) decode(text []byte, label string) ([]byte, error) {
	if label == "" || label == "utf-8" {
		rd.noteLostCharacters(text, "The reply is not valid UTF-8")
		return text, nil
	}
	spelling := strings.NewReplacer("latin-", "latin", "iso8859_", "iso-8859-", "cp932", "ms932")
	encoding, name := charset.Lookup(spelling.Replace(label))
	if name == "utf-8" {
		return rd.decode(text, name)
	}
	if encoding == nil || name == "replacement" {
		rd.noteLostCharacters(text, "The reply's charset is not one that toolgate knows")
		return text, nil
	}
	if err := rd.call.Lease.Charge(decodingFactor * int64(len(text))); err != nil {
		return nil, err
	}
	decoded, err := encoding.NewDecoder().Bytes(text)
	if err != nil {
		return nil, err
	}
	rd.call.Lease.Refund(max(decodingFactor*int64(len(text))-int64(len(decoded)), 0))
	if bytes.Contains(decoded, []byte("\uFFFD")) {
		rd.warn("The reply does not fit its charset, so some characters are shown as \uFFFD.")
	}
	rd.noteLostCharacters(decoded, "")
	return decoded, nil
}

// noteLostCharacters names what the redactor will replace or drop, so that it reads what a model would.
func (rd *reading) noteLostCharacters(text []byte, cause string) {
	if bytes.HasPrefix(text, []byte("\xFF\xFE")) || bytes.HasPrefix(text, []byte("\xFE\xFF")) {
		return // it is marked as UTF-16, which the redactor decodes
	}
	if !utf8.Valid(text) {
		rd.warn(cause + ", so some characters are shown as \uFFFD.")
	}
	if bytes.IndexByte(text, 0) >= 0 {
		rd.warn("The reply's zero bytes are left out.")
	}
}
