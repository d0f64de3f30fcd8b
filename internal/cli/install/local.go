package install

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// UnescapeCommand is the command that runs the rest of its line after [Unescape].
// It keeps ${NAME} in an argument from the client, which would put the secret on a command line.
const UnescapeCommand = "unescape"

// Unescape restores an argument that was hidden from a client.
func Unescape(arg string) (string, error) { return url.PathUnescape(arg) }

// Local is a server that the client starts, as Command serve Sources Flags.
type Local struct {
	Command string
	// Sources are the arguments that tell this server from another: its profiles, or --spec and its document.
	Sources []string
	Flags   []string
	// FlagKeys gives the profile's key that a flag stands for, such as server.audit for audit.
	FlagKeys map[string]string
	// Without names the flags, or keys of --set, that an installed entry is to lose.
	Without []string
	Needs   []profile.Need
	Env     Env
	// HideSecrets puts a placeholder where a secret would be copied.
	HideSecrets bool
}

// Local returns the entry that makes the client start a server.
func (c Client) Local(name string, server Local) (*Entry, error) {
	e, err := c.newEntry(name, c.layout.localType)
	if err != nil {
		return nil, err
	}
	if c.expands(server.Command) {
		return nil, fmt.Errorf("%s would read a part of %s as a variable; move toolgate, or give --command",
			c.Title, server.Command)
	}
	e.local = &server
	e.setCommandLine(nil)
	e.addVariables()
	return e, nil
}

// argument is one word of an entry's command line, as toolgate is to see it.
type argument struct {
	text string
	// isForClient says that any reference in it was written for the client to fill in, not for toolgate.
	isForClient bool
}

// setCommandLine writes the server's command line, with the flags that stay from an installed entry.
func (e *Entry) setCommandLine(kept []argument) {
	var args []argument
	for _, text := range slices.Concat([]string{"serve"}, e.local.Sources, e.local.Flags) {
		args = append(args, argument{text: text})
	}
	words := e.client.spell(append(args, kept...))
	if e.client.layout.commandIsList {
		e.value.Set("command", jsontree.NewTexts(slices.Insert(words, 0, e.local.Command)))
		return
	}
	e.value.Set("command", jsontree.NewString(e.local.Command))
	e.value.Set("args", jsontree.NewTexts(words))
}

// spell returns arguments as the settings hold them. If the client would expand one, all are escaped.
func (c Client) spell(args []argument) []string {
	mustHide := func(arg argument) bool { return !arg.isForClient && c.expands(arg.text) }
	isEscaped := slices.ContainsFunc(args, mustHide)
	var words []string
	if isEscaped {
		words = append(words, UnescapeCommand)
	}
	for _, arg := range args {
		word := arg.text
		if isEscaped {
			word = strings.ReplaceAll(word, "%", "%25")
		}
		if mustHide(arg) {
			for _, opener := range c.syntax.openers {
				word = strings.ReplaceAll(word, opener, fmt.Sprintf("%%%X%s", opener[0], opener[1:]))
			}
		}
		words = append(words, word)
	}
	return words
}

// commandLineOf reads the program and the arguments of an installed entry.
func (c Client) commandLineOf(entry *jsontree.Node) (program string, args []argument) {
	program = entry.Get("command").Text()
	words := entry.Get("args").Texts()
	if line := entry.Get("command").Texts(); c.layout.commandIsList && len(line) > 0 {
		program = line[0]
		words = line[1:]
	}
	isEscaped := len(words) > 0 && words[0] == UnescapeCommand
	if isEscaped {
		words = words[1:]
	}
	for _, word := range words {
		arg := argument{text: word, isForClient: c.expands(word)}
		if text, err := Unescape(word); isEscaped && err == nil {
			arg.text = text
		}
		args = append(args, arg)
	}
	return program, args
}

// installedFlags returns the flags of an installed entry, if that serves the same profiles or document.
func (e *Entry) installedFlags(installed *jsontree.Node) (flags []flag, isSameServer bool) {
	program, args := e.client.commandLineOf(installed)
	fileName := program[strings.LastIndexAny(program, `/\`)+1:]
	if program != e.local.Command && !strings.HasPrefix(fileName, "toolgate") {
		return nil, false
	}
	for _, want := range slices.Concat([]string{"serve"}, e.local.Sources) {
		if len(args) == 0 || args[0].text != want {
			return nil, false
		}
		args = args[1:]
	}
	return parseFlags(args, e.local.FlagKeys)
}
