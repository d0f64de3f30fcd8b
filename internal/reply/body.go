package reply

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/image/webp"
	"golang.org/x/net/html/charset"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/upstream"
)

// body is a reply's text in UTF-8. For a binary reply there is none, and the lead says what became of it.
type body struct {
	text      []byte
	mediaType string
	binary    bool
}

func (w *rendering) read() (body, error) {
	contentType := w.reply.Header.Get("Content-Type")
	b := body{mediaType: openapi.EssenceOf(contentType)}
	start, whole, err := w.reply.ReadStart()
	if err != nil || len(start) == 0 {
		return b, err
	}
	var label string
	if strings.Contains(contentType, ";") {
		_, parameters, _ := mime.ParseMediaType(contentType)
		label = strings.ToLower(parameters["charset"])
	}
	if prolog, _, found := bytes.Cut(start[:min(len(start), 100)], []byte("?>")); found && label == "" && bytes.HasPrefix(prolog, []byte("<?xml")) {
		if _, rest, found := strings.Cut(string(prolog), "encoding="); found && !strings.Contains(strings.ToLower(rest), "utf") {
			label, _, _ = strings.Cut(strings.Trim(strings.ReplaceAll(rest, "'", `"`), `" `), `"`)
		}
	}
	if b.binary = !w.isText(b.mediaType, label, start); b.binary {
		return b, w.readBinary(b.mediaType, start, whole)
	}
	if b.text = start; !whole {
		b.text, err = w.reply.ReadRest(start)
	}
	if err == nil && label != "" && label != "utf-8" {
		b.text, err = w.decode(b.text, label)
	}
	return b, err
}

func (w *rendering) decode(text []byte, label string) ([]byte, error) {
	encoding, name := charset.Lookup(strings.NewReplacer("latin-", "latin", "iso8859_", "iso-8859-", "cp932", "ms932").Replace(label))
	if encoding != nil && name != "utf-8" && name != "replacement" {
		return encoding.NewDecoder().Bytes(text)
	} else if name != "utf-8" && !utf8.Valid(text) {
		w.result.Notes = append(w.result.Notes, "The reply's charset is not one that toolgate knows, so some characters are shown as \uFFFD.")
	}
	return text, nil
}

func (w *rendering) maySave() bool { return w.MaySave && w.Files.CanSave() && !w.result.Failed }

// isText goes by the content where the type is vague or plainly wrong.
func (w *rendering) isText(mediaType, label string, start []byte) bool {
	if openapi.IsJSON(mediaType) || strings.HasPrefix(label, "utf-16") {
		return true
	}
	sniffed := http.DetectContentType(bytes.TrimPrefix(start, []byte("BM"))) // a bitmap's mark, and many a word's start
	if openapi.IsText(mediaType) {
		return strings.HasPrefix(sniffed, "text/") || bytes.IndexByte(start, 0) < 0
	}
	first := bytes.TrimLeft(start, "\uFEFF \t\r\n")
	isJSON := len(first) > 0 && (first[0] == '{' || first[0] == '[') && w.reply.Header.Get("Content-Disposition") == ""
	family, _, _ := strings.Cut(mediaType, "/")
	isVague := !slices.Contains([]string{"image", "audio", "video", "font"}, family) && mediaType != "application/pdf" || w.result.Failed
	return isVague && strings.HasPrefix(sniffed, "text/") && (isJSON || mediaType == "" || !w.maySave())
}

// readBinary shows an image, saves the reply if it may, and says what it was.
func (w *rendering) readBinary(declared string, start []byte, whole bool) error {
	// Clients refuse a result over 1 MB, and base64 adds a third.
	const largestImage = 740 << 10
	sniffed := openapi.EssenceOf(http.DetectContentType(start))
	if strings.HasPrefix(sniffed, "image/") && !whole && w.reply.Length <= largestImage {
		more, err := io.ReadAll(io.LimitReader(w.reply, largestImage))
		if err != nil {
			return err
		}
		start, whole = append(start, more...), len(start)+len(more) <= largestImage
	}
	if whole && isShowable(sniffed, start) && !w.Redactor.Leaks(start) && !w.result.Failed {
		w.result.Image, w.result.ImageType = start, sniffed
	}
	mediaType := sniffed
	if _, _, err := mime.ParseMediaType(declared); err == nil && len(declared) < 100 && declared != openapi.BinaryType {
		mediaType = declared
	}
	rest := io.MultiReader(bytes.NewReader(start), w.reply)
	if w.maySave() {
		if w.Progress != nil {
			rest = upstream.Counting(rest, max(w.reply.Length, 0), w.Progress)
		}
		name := w.Redactor.Text(w.fileName())
		if w.Shaper.screens(name) {
			name = ""
		}
		saved, err := w.Files.Save(name, mediaType, rest)
		if err == nil {
			w.result.Notes = append(w.result.Notes, fmt.Sprintf("The reply (%s, %d bytes) was saved as", mediaType, saved.Size))
			w.result.SavedAs = saved.Path
		}
		return err
	}
	size := fmt.Sprint(w.reply.Length)
	if w.reply.Length < 0 {
		const worthCounting = 16 << 20
		n, err := io.CopyN(io.Discard, rest, worthCounting)
		if size = fmt.Sprint(n); err == nil {
			size = "over " + size
		} else if n < worthCounting && !errors.Is(err, io.EOF) {
			return err
		}
	}
	line := fmt.Sprintf("The reply is binary (%s, %s bytes).", mediaType, size)
	if w.result.Image == nil && !w.result.Failed {
		setting := w.DownloadSetting
		if w.Files.CanSave() {
			setting = "files.remote_callers"
		}
		line += " It is not shown; to have such replies saved, the operator sets " + setting + "."
	}
	w.result.Notes = append(w.result.Notes, line)
	return nil
}

func (w *rendering) fileName() string {
	_, parameters, _ := mime.ParseMediaType(w.reply.Header.Get("Content-Disposition"))
	requested, _ := url.PathUnescape(w.Path)
	return cmp.Or(parameters["filename"], path.Base(requested))
}

// isShowable reports whether model APIs take the image; one that they refuse can ruin a conversation.
func isShowable(mediaType string, data []byte) bool {
	const longestSide = 8000
	decode := map[string]func(io.Reader) (image.Config, error){
		"image/png": png.DecodeConfig, "image/jpeg": jpeg.DecodeConfig, "image/gif": gif.DecodeConfig, "image/webp": webp.DecodeConfig,
	}[mediaType]
	if decode == nil {
		return false
	}
	config, err := decode(bytes.NewReader(data))
	return err == nil && max(config.Width, config.Height) <= longestSide
}
