package reply

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"net/http"
	"strings"

	"golang.org/x/image/webp"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/media"
)

const (
	// maxImageBytes keeps a result under the 1 MB that clients accept, after base64 has added a third.
	maxImageBytes = 740 << 10
	// maxImageSide is the most pixels that model APIs accept.
	maxImageSide = 8000
	// maxImageReply is the largest JSON that is searched for a picture.
	maxImageReply = 3 * maxImageBytes
)

// offerImage makes data the reply's image, if model APIs take it. One that they refuse can ruin a conversation.
func (rd *reading) offerImage(data []byte) bool {
	mediaType := media.Essence(http.DetectContentType(data))
	config, err := imageConfig(mediaType, data)
	if err != nil || max(config.Width, config.Height) > maxImageSide {
		return false
	}
	if len(data) > maxImageBytes || rd.call.Redactor.Leaks(data) {
		return false
	}
	rd.reply.Image = data
	rd.reply.ImageType = mediaType
	return true
}

func imageConfig(mediaType string, data []byte) (image.Config, error) {
	switch mediaType {
	case "image/png":
		return png.DecodeConfig(bytes.NewReader(data))
	case "image/jpeg":
		return jpeg.DecodeConfig(bytes.NewReader(data))
	case "image/gif":
		return gif.DecodeConfig(bytes.NewReader(data))
	case "image/webp":
		return webp.DecodeConfig(bytes.NewReader(data))
	}
	return image.Config{}, image.ErrFormat
}

// findEncodedImage looks in the reply's JSON for a string that is a picture in base64, bare or as a data URL.
func (rd *reading) findEncodedImage() {
	data := rd.reply.Data
	if len(data) > maxImageReply {
		return
	}
	// These start a PNG, a JPEG, a GIF and a WebP in base64, and the content of a data URL.
	for _, mark := range []string{"iVBORw0KGg", "/9j", "R0lGOD", "UklGR", ";base64,"} {
		at := bytes.Index(data, []byte(mark))
		if at < 0 {
			continue
		}
		literal := valueAround(data, at)
		if literal != nil && rd.offerImage(decodeImage(literal)) {
			rd.reply.ImageSource = literal
			return
		}
	}
}

// valueAround returns the string value of compact JSON that holds an offset, with its quotes.
// It returns nil for a key, and for a string that holds quotes of its own.
func valueAround(data []byte, at int) []byte {
	start := bytes.LastIndexByte(data[:at], '"')
	end := at + bytes.IndexByte(data[at:], '"') + 1
	if start < 0 || end <= at {
		return nil
	}
	startsValue := start == 0 || strings.IndexByte(":,[", data[start-1]) >= 0
	endsValue := end == len(data) || strings.IndexByte(",]}", data[end]) >= 0
	if !startsValue || !endsValue {
		return nil
	}
	return data[start:end]
}

// decodeImage returns the bytes that a JSON string holds in base64, or nil.
func decodeImage(literal []byte) []byte {
	value, err := jsontree.Parse(literal, 1)
	if err != nil {
		return nil
	}
	text := value.Text()
	if strings.HasPrefix(text, "data:image/") {
		_, text, _ = strings.Cut(text, ";base64,")
	}
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "=\r\n"))
	if err != nil {
		return nil
	}
	return decoded
}
