package result

import (
	"bytes"
	"strings"
)

const (
	fenceStem   = "untrusted_api"
	responseTag = fenceStem + "_response"
	headersTag  = fenceStem + "_headers"
)

// defuse escapes each < that could start one of our tags, in a way that leaves JSON's meaning as it is.
func defuse(content []byte, isJSON bool) []byte {
	escape := "&lt;"
	if isJSON {
		escape = `\u003c`
	}
	var out []byte
	copied := 0
	for i := 0; ; i++ {
		next := bytes.IndexByte(content[i:], '<')
		if next < 0 {
			break
		}
		i += next
		name := bytes.TrimLeft(content[i+1:], " \t\r\n/\\")
		if len(name) >= len(fenceStem) && bytes.EqualFold(name[:len(fenceStem)], []byte(fenceStem)) {
			out, copied = append(append(out, content[copied:i]...), escape...), i+1
		}
	}
	if out == nil {
		return content
	}
	return append(out, content[copied:]...)
}

func writeFenced(out *strings.Builder, tag string, content []byte, isJSON bool) {
	out.WriteString("<" + tag + ">\n")
	out.Write(defuse(content, isJSON))
	out.WriteString("\n</" + tag + ">")
}

func assemble(lead []string, content []byte, isJSON bool, notes []string) string {
	var out strings.Builder
	out.Grow(len(content) + 2*len(responseTag) + 16)
	out.Write(defuse([]byte(strings.Join(lead, " ")), false))
	newLine := func() {
		if out.Len() > 0 {
			out.WriteByte('\n')
		}
	}
	if len(content) > 0 {
		newLine()
		writeFenced(&out, responseTag, content, isJSON)
	}
	for _, note := range notes {
		newLine()
		out.WriteString(note)
	}
	return out.String()
}
