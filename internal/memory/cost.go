package memory

// The costs of a call's arguments on their way to the API.
const (
	// argumentCopies counts the parsed text, the request's body, and the cleaned copies for the audit log.
	argumentCopies = 6
	// bytesPerArgumentValue covers a value's node in the parsed tree and in the checked one.
	bytesPerArgumentValue = 160
)

// ArgumentsCost returns what a call holds for these JSON arguments, once they are parsed, checked and sent.
// Many small values cost far more than one long text of the same size.
func ArgumentsCost(arguments []byte) int64 {
	return argumentCopies*int64(len(arguments)) + bytesPerArgumentValue*countValues(arguments)
}

// countValues counts the values in a JSON text, without checking it.
func countValues(data []byte) int64 {
	values := int64(1)
	inString := false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case !inString && (c == ',' || c == '[' || c == '{'):
			values++
		}
	}
	return values
}
