package openapi

import "github.com/toolgate-mcp/toolgate/internal/media"

// These have moved to package media.
const (
	JSONType   = media.JSON
	BinaryType = media.Binary
)

// EssenceOf has moved to package media.
func EssenceOf(mediaType string) string { return media.Essence(mediaType) }

// IsJSON has moved to package media.
func IsJSON(mediaType string) bool { return media.IsJSON(mediaType) }

// IsText has moved to package media.
func IsText(mediaType string) bool { return media.IsText(mediaType) }
