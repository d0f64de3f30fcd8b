package reply

import "bytes"

// These go when memory.TreeCost and Redactor.Verbatim exist.

func verbatim(text, cleaned []byte) []byte {
	if bytes.Contains(cleaned, []byte("[toolgate:")) {
		return cleaned
	}
	return bytes.ToValidUTF8(bytes.Clone(text), []byte("\uFFFD"))
}
