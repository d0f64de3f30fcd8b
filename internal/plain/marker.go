package plain

import "strings"

// A marker is text such as <|im_start|> or [INST], which a model may take for the start of a
// turn, or the tag of toolgate's own fence.
const (
	longestMarker = 48
	fenceName     = "untrusted_api"
)

// stripMarkers puts a space for each marker. It works from the end, so that it also
// sees a marker that only forms once another has been taken out of it.
func stripMarkers(text string) string {
	if !strings.ContainsAny(text, "<[") {
		return text
	}
	// out is filled from its end, and out[start:] is the result for what has been read.
	out := make([]byte, len(text))
	start := len(out)
	for i := len(text) - 1; i >= 0; i-- {
		start--
		out[start] = text[i]
		if length := markerLength(out[start:]); length > 0 {
			end := start + length
			// The marker <<SYS>> has a second pair of brackets.
			isDoubled := i > 0 && text[i-1] == '<' && end < len(out) && out[end] == '>'
			if isDoubled {
				i--
				end++
			}
			start = end - 1
			out[start] = ' '
		}
		// Spaces are merged at once, so that many of them cannot stretch a marker past longestMarker.
		if out[start] == ' ' && start+1 < len(out) && out[start+1] == ' ' {
			start++
		}
	}
	return string(out[start:])
}

// markerLength returns how many bytes to drop if text starts with a marker, and else 0.
func markerLength(text []byte) int {
	if text[0] != '<' && text[0] != '[' {
		return 0
	}
	opening := string(text[:min(len(text), longestMarker)])
	isAngled := opening[0] == '<'
	closer := "]"
	if isAngled {
		closer = ">"
	}
	inside, _, isClosed := strings.Cut(opening[1:], closer)
	isSpecialToken := isAngled && (strings.HasPrefix(inside, "|") || strings.HasPrefix(inside, "｜"))

	if !isClosed {
		// Without its opening bracket, what is left of such a marker is harmless.
		name := strings.ToLower(strings.TrimLeft(inside, "/ "))
		if isSpecialToken || strings.HasPrefix(name, fenceName) {
			return 1
		}
		return 0
	}
	name := strings.ToLower(strings.Trim(inside, "/< "))
	if isSpecialToken || isMarkerName(name, isAngled) {
		return len(inside) + len("<>")
	}
	return 0
}

func isMarkerName(name string, isAngled bool) bool {
	switch name {
	case "inst", "sys", "system_prompt", "tool_calls", "tool_results", "available_tools", "start_of_turn", "end_of_turn":
		return true
	case "system", "assistant", "human", "s", "bos", "eos", "think", "tool_call", "tool_response", "function_calls":
		return isAngled // In square brackets these are ordinary text, as in "file[s]".
	}
	return strings.HasPrefix(name, fenceName)
}
