package files

import (
	"mime"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/toolgate-mcp/toolgate/internal/media"
)

const (
	// File systems allow 255 bytes; Save needs room for a suffix.
	longestName      = 200
	longestExtension = 16
)

// safeName returns the last part of an untrusted name, in a form that is plain
// text in a header and a visible, ordinary file on every system.
func safeName(name, fallback string) string {
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	name = strings.Map(safeRune, name)
	name = strings.TrimLeft(name, ".- ")
	if len(name) > longestName {
		_, extension := splitExtension(name)
		name = strings.ToValidUTF8(name[:longestName-len(extension)], "") + extension
	}
	name = strings.TrimRight(name, ". ")
	if name == "" {
		return fallback
	}
	return name
}

func safeRune(r rune) rune {
	const forbiddenOnWindows = `<>:"|?*`
	if unicode.Is(unicode.Zs, r) {
		return ' '
	}
	if !unicode.IsPrint(r) || r == unicode.ReplacementChar || strings.ContainsRune(forbiddenOnWindows, r) {
		return '_'
	}
	return r
}

// splitExtension keeps ".tar.gz" together.
func splitExtension(name string) (stem, extension string) {
	extension = path.Ext(name)
	if len(extension) > longestExtension {
		return name, ""
	}
	if strings.HasSuffix(name, ".tar"+extension) {
		extension = ".tar" + extension
	}
	return strings.TrimSuffix(name, extension), extension
}

// isDeviceName reports whether Windows would open a device for name.
func isDeviceName(name string) bool {
	stem, _, _ := strings.Cut(strings.ToUpper(name), ".")
	stem = strings.TrimRight(stem, " ")
	letters := []rune(stem)
	mayBePort := len(letters) == len("COM1") && unicode.IsNumber(letters[len(letters)-1])
	if mayBePort {
		return strings.HasPrefix(stem, "COM") || strings.HasPrefix(stem, "LPT")
	}
	return slices.Contains([]string{"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"}, stem)
}

// mediaTypeOf prefers a declared type that says something, then the name's extension.
func mediaTypeOf(name, declared string) string {
	if specific := specificType(declared); specific != "" {
		return specific
	}
	if specific := specificType(mime.TypeByExtension(path.Ext(name))); specific != "" {
		return specific
	}
	return media.Binary
}

// specificType returns the bare type of a Content-Type value, or "" if it is malformed or tells nothing.
func specificType(contentType string) string {
	mediaType, _, err := mime.ParseMediaType(media.Essence(contentType))
	if err != nil || !strings.Contains(mediaType, "/") {
		return ""
	}
	if strings.Contains(mediaType, "*") || strings.HasSuffix(mediaType, "/octet-stream") {
		return ""
	}
	return mediaType
}

// withExtension gives a name that has no extension the usual one of its type.
func withExtension(name, contentType string) string {
	mediaType := specificType(contentType)
	known, err := mime.ExtensionsByType(mediaType)
	if path.Ext(name) != "" || err != nil || len(known) == 0 {
		return name
	}
	// The list is alphabetical, so its first is often a rarity such as .jfif.
	subtype := strings.TrimPrefix(path.Base(mediaType), "x-")
	for _, usual := range []string{".jpg", ".txt", ".mp3", ".mov", ".doc", ".xls", ".ppt", ".gz", "." + subtype} {
		if slices.Contains(known, usual) {
			return name + usual
		}
	}
	return name + known[0]
}
