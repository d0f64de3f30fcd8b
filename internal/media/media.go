// Package media says what a media type, such as a Content-Type header's value, stands for.
//
// Every function ignores letter case and parameters, and accepts malformed text. It judges
// the name alone, and never the content that carries it.
package media

import (
	"mime"
	"strings"
)

// The media types that toolgate writes itself.
const (
	JSON      = "application/json"
	Form      = "application/x-www-form-urlencoded"
	Multipart = "multipart/form-data"
	Binary    = "application/octet-stream"
	PlainText = "text/plain"
)

// Essence returns a media type in lower case, without its parameters.
func Essence(mediaType string) string {
	essence, _, _ := strings.Cut(mediaType, ";")
	return strings.ToLower(strings.TrimSpace(essence))
}

// Charset returns the charset parameter, or "" if there is none that can be read.
func Charset(mediaType string) string {
	_, parameters, _ := mime.ParseMediaType(mediaType)
	return parameters["charset"]
}

// Syntax returns the last word of a media type, without an "x-", which names the syntax of the
// content: "xml" for application/atom+xml, and "yaml" for application/x-yaml.
func Syntax(mediaType string) string {
	essence := Essence(mediaType)
	lastWord := essence[strings.LastIndexAny(essence, "/+.")+1:]
	return strings.TrimPrefix(lastWord, "x-")
}

// IsJSON reports whether the content is one JSON value.
func IsJSON(mediaType string) bool {
	essence := Essence(mediaType)
	return strings.HasSuffix(essence, "/json") || strings.HasSuffix(essence, "+json")
}

// IsJSONLines reports whether the content is a series of JSON values, one a line.
func IsJSONLines(mediaType string) bool {
	switch Syntax(mediaType) {
	case "ndjson", "jsonl", "jsonlines", "json-seq":
		return true
	}
	return false
}

// IsJSONSequence reports whether each line also starts with a record separator, as in RFC 7464.
func IsJSONSequence(mediaType string) bool {
	return Syntax(mediaType) == "json-seq"
}

// IsMergePatch reports whether the content is a JSON Merge Patch (RFC 7396), or a dialect
// of it such as strategic-merge-patch+json.
func IsMergePatch(mediaType string) bool {
	return strings.HasSuffix(Essence(mediaType), "merge-patch+json")
}

// IsJSONPatch reports whether the content is a JSON Patch (RFC 6902).
func IsJSONPatch(mediaType string) bool {
	return strings.Contains(Essence(mediaType), "json-patch")
}

// IsText reports whether the content is known to be text.
func IsText(mediaType string) bool {
	switch Syntax(mediaType) {
	case "json", "xml", "yaml", "yml", "toml", "csv", "graphql", "sql", "jwt", "javascript",
		"www-form-urlencoded", "sparql-query", "pem-file", "sh", "diff", "patch", "rfc822":
		return true
	}
	return IsJSONLines(mediaType) || strings.HasPrefix(Essence(mediaType), "text/")
}
