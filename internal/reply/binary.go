package reply

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/files"
	"github.com/toolgate-mcp/toolgate/internal/media"
)

// readBinary shows an image, saves the body if it may, and says what it was.
func (rd *reading) readBinary(declaredType string, b *body) error {
	sniffedType := media.Essence(http.DetectContentType(b.data))
	if strings.HasPrefix(sniffedType, "image/") && !rd.reply.Failed && rd.response.Length <= maxImageBytes {
		if err := b.readUpTo(maxImageBytes + 1); err != nil {
			return err
		}
		if b.isWhole {
			rd.offerImage(b.data)
		}
	}
	mediaType := sniffedType
	if isTellingType(declaredType) {
		mediaType = declaredType
	}
	whole := io.MultiReader(bytes.NewReader(b.data), rd.response)
	if rd.maySave() {
		return rd.save(mediaType, whole)
	}
	size, err := rd.sizeOf(whole)
	if err != nil {
		return err
	}
	rd.warn(fmt.Sprintf("The reply is binary (%s, %s bytes).", mediaType, size))
	if rd.reply.Image == nil && !rd.reply.Failed {
		setting := rd.settings.DownloadSetting
		if rd.settings.Files.CanSave() {
			setting = "files.remote_callers"
		}
		rd.warn("It is not shown; to have such replies saved, the operator sets " + setting + ".")
	}
	return nil
}

// isTellingType reports whether a declared media type says something, and is fit to stand among toolgate's own words.
func isTellingType(mediaType string) bool {
	const maxLength = 100
	_, _, err := mime.ParseMediaType(mediaType)
	return err == nil && len(mediaType) < maxLength && mediaType != media.Binary
}

func (rd *reading) maySave() bool {
	return rd.call.MaySave && rd.settings.Files.CanSave() && !rd.reply.Failed
}

func (rd *reading) save(mediaType string, whole io.Reader) error {
	if rd.call.Progress != nil {
		whole = files.Counting(whole, max(rd.response.Length, 0), rd.call.Progress)
	}
	saved, err := rd.settings.Files.Save(rd.fileName(), mediaType, whole)
	if err != nil {
		return err
	}
	rd.reply.SavedAs = saved.Path
	rd.note(fmt.Sprintf("The reply (%s, %d bytes) was saved as", mediaType, saved.Size))
	return nil
}

// fileName returns a name for a download that a model may be shown, or "".
func (rd *reading) fileName() string {
	name := rd.dispositionName()
	if name == "" {
		requested, _ := url.PathUnescape(rd.call.Path) // toolgate wrote it, so it is valid
		name = path.Base(requested)
	}
	name = rd.call.Redactor.Text(name)
	if rd.call.Shaper.screensOut(name) {
		return ""
	}
	return name
}

// sizeOf returns a body's size in words, reading it only if its length is not known, and not for long.
func (rd *reading) sizeOf(whole io.Reader) (string, error) {
	const maxCounted = 16 << 20
	if rd.response.Length >= 0 {
		return strconv.FormatInt(rd.response.Length, 10), nil
	}
	size, err := io.CopyN(io.Discard, whole, maxCounted)
	if errors.Is(err, io.EOF) {
		return strconv.FormatInt(size, 10), nil
	}
	return "over " + strconv.FormatInt(size, 10), err
}
