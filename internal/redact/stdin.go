package redact

import "bytes"

// stdinOption matches --password-stdin, --passphrase-fd 0, -passin stdin, --token-file - and token=-.
var stdinOption = lazyRegexp(`(?i)(pass|secret|token|key)[\w-]*(stdin|-fd[= ]0|[= ](-|stdin|/dev/stdin)(\s|$))`)

// roleOfInput returns what a command takes its input for, or 0 if that is no secret.
func roleOfInput(command []byte) role {
	if len(command) == 0 {
		return 0
	}
	for _, option := range secretOptions() {
		if option.name == "stdin" && option.isTakenBy(command) {
			return option.role()
		}
	}
	if nextStem(command, 0) < len(command) && stdinOption().Match(command) {
		return passwordRole
	}
	return 0
}

// roleInPipeline is roleOfInput for all the commands after the pipe at an offset, if there is one.
func roleInPipeline(text []byte, pipe int) role {
	text = text[:min(len(text), pipe+longestCommand)]
	end := pipe
	for byteAt(text, end) == '|' && byteAt(text, end+1) != '|' {
		end = commandEnd(text, skip(text, end+1, isBetweenWords))
	}
	return roleOfInput(text[pipe:end])
}

// findPipedSecrets cuts the literal in `echo SECRET | docker login --password-stdin`.
func (s *scanner) findPipedSecrets() {
	text := s.text
	for _, printer := range []string{"echo ", "printf ", "Write-Output "} {
		var group commandGroup
		for at := indexFrom(text, 0, printer); at < len(text); at = indexFrom(text, at, printer) {
			if byteAt(text, at-1) == '(' {
				group = groupAt(text, at-1)
			}
			start := at + len(printer)
			at = commandEnd(text, start)
			name := roleInPipeline(text, at)
			if start <= group.end && group.name != 0 {
				at = min(at, group.end)
				name = group.name
			}
			if name != 0 {
				s.weighCommandWord(printedText(text[:at], start), name)
			}
		}
	}
}

// findPipedLiterals cuts the literal in PowerShell's `"SECRET" | docker login --password-stdin`.
func (s *scanner) findPipedLiterals() {
	text := s.text
	for pipe := indexFrom(text, 0, "|"); pipe < len(text); pipe = indexFrom(text, pipe+1, "|") {
		end := skipBack(text, 0, pipe, isBlank)
		if !isQuote(byteAt(text, end-1)) {
			continue
		}
		start := skip(text, pipe-len(commandBefore(text, pipe)), isBlank)
		isOneLiteral := isQuote(text[start]) && commandWordEnd(text[:pipe], start) == end
		if !isOneLiteral {
			continue
		}
		if name := roleInPipeline(text, pipe); name != 0 {
			s.weighCommandWord(span{start, end}, name)
		}
	}
}

// A commandGroup is commands in brackets with one output: `(echo a; echo a) | passwd` or `passwd < <(echo a)`.
type commandGroup struct {
	end  int
	name role // of that output
}

func groupAt(text []byte, open int) commandGroup {
	window := text[:min(len(text), open+longestCommand)]
	end := indexFrom(window, open, ")")
	switch {
	case end == len(window):
		return commandGroup{}
	case byteAt(text, open-1) == '<':
		return commandGroup{end, roleOfInput(commandBefore(text, open))}
	}
	return commandGroup{end, roleInPipeline(text, skip(window, end+1, isBlank))}
}

// printedText returns the rest of a command that prints, without its options and its format.
func printedText(command []byte, at int) span {
	end := skipBack(command, at, len(command), isBetweenWords)
	command = command[:end]
	for {
		at = skip(command, at, isBlank)
		word := command[at:skip(command, at, isNotSpace)]
		isLast := at+len(word) == end
		isOptionOrFormat := startsAt(word, 0, "-") || contains(word, "%s")
		if isLast || !isOptionOrFormat {
			return span{at, end}
		}
		at += len(word)
	}
}

// findHereDocuments cuts the literal in `sudo -S true <<< SECRET`, and the lines after `chpasswd <<END`.
func (s *scanner) findHereDocuments() {
	text := s.text
	for at := indexFrom(text, 0, "<<"); at < len(text); at = indexFrom(text, at, "<<") {
		isString := startsAt(text, at, "<<<")
		start := skip(text, at, func(b byte) bool { return isIn(b, "<- ") })
		if !isString && !isLetter(byteAt(text, start)) && !isQuote(byteAt(text, start)) {
			at = start
			continue
		}
		end := commandEnd(text, start)
		name := roleOfInput(commandBefore(text, at)) | roleOfInput(text[start:end]) | roleInPipeline(text, end)
		word := span{start, commandWordEnd(text[:end], start)}
		at = end
		switch {
		case name == 0:
		case isString:
			s.weighCommandWord(word, name)
		default:
			closing := bytes.Trim(word.of(text), `"'`)
			body := lineEnd(text[:min(len(text), end+longestCommand)], end)
			s.weighLinesUntil(closing, body, name)
		}
	}
}

// weighLinesUntil weighs each line of a here-document. Without its closing word, it is none.
func (s *scanner) weighLinesUntil(closing []byte, at int, name role) {
	const reach = 2048
	text := s.text[:min(len(s.text), at+reach)]
	var lines []span
	for at < len(text) && len(closing) > 0 {
		start := skip(text, at, func(b byte) bool { return isSpace(b) || b == '+' || b == '#' })
		at = lineEnd(text, start)
		if !bytes.Equal(bytes.TrimSpace(text[start:at]), closing) {
			lines = append(lines, span{start, at})
			continue
		}
		for _, line := range lines {
			s.weighCommandWord(line, name)
		}
		return
	}
}
