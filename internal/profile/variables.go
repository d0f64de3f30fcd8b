package profile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/toolgate-mcp/toolgate/internal/credential/detect"
)

// use is one reference to a variable, or to a file by ${file:PATH}.
type use struct {
	name       string // empty for a file
	value      string // what the environment or the file gave
	at         Place
	secret     bool
	hasDefault bool
	fault      string // why it has no value
	// isMismatch says that the variable's value does not match its pattern, and was left out.
	isMismatch bool
	// file is set for a file, so that [Profile.Reread] can fill the setting in again.
	file *fileUse
}

// fileUse is a setting's text that holds a ${file:PATH}.
type fileUse struct {
	filled string
	refill func() (text string, secrets []string, ok bool)
}

// expansion is a value with its variables filled in.
type expansion struct {
	text string
	uses []use
	// given says that the environment supplied some of the text.
	given bool
	// blank says that the text has variables, and that all of them were empty.
	blank bool
}

// include counts the references of a nested text, such as a default, as e's own.
func (e *expansion) include(inner expansion) {
	e.uses = append(e.uses, inner.uses...)
	e.given = e.given || inner.given
}

// expand fills in ${NAME}, ${NAME:-default} and ${file:PATH}. $${ stands for ${.
// With secret, the values that it fills in are credentials.
func (d *decoder) expand(text string, at Place, secret bool) (expansion, error) {
	e, err := d.fill(text, at, secret)
	for _, u := range e.uses {
		if u.file != nil {
			u.file.filled = e.text
			u.file.refill = d.refiller(text, secret)
		}
	}
	return e, err
}

// refiller returns a function that fills text in anew, without touching the loaded profile.
func (d *decoder) refiller(text string, secret bool) func() (string, []string, bool) {
	declared, env, file := d.profile.Env, d.env, d.file
	return func() (string, []string, bool) {
		scratch := &decoder{profile: &Profile{Env: declared}, env: env, file: file}
		e, err := scratch.fill(text, Place{}, secret)
		isFaulty := slices.ContainsFunc(e.uses, func(u use) bool { return u.fault != "" })
		return e.text, scratch.profile.Secrets, err == nil && !isFaulty && !e.blank
	}
}

func (d *decoder) fill(text string, at Place, secret bool) (expansion, error) {
	var e expansion
	var out strings.Builder
	hasValue := false
	for {
		before, rest, found := strings.Cut(text, "${")
		if !found {
			break
		}
		if literal, isEscaped := strings.CutSuffix(before, "$"); isEscaped {
			out.WriteString(literal + "${")
			text = rest
			continue
		}
		reference, after, isClosed := cutAtClosingBrace(rest)
		if !isClosed {
			return e, errors.New("a ${ is not closed; write $${ for the characters themselves")
		}
		out.WriteString(before)
		part := elsewhere
		if d.inURL {
			name, _, _ := strings.Cut(reference, ":-")
			part = partOf(out.String(), name, after)
		}
		value, err := d.fillReference(reference, at, secret || part != elsewhere)
		if err != nil {
			return e, err
		}
		if part == inPassword {
			value.text = escapePassword(value.text)
		}
		out.WriteString(value.text)
		e.include(value)
		hasValue = hasValue || value.text != ""
		text = after
	}
	e.text = out.String() + text
	e.blank = len(e.uses) > 0 && !hasValue
	return e, nil
}

// cutAtClosingBrace cuts text at the brace that closes one which was opened before it.
func cutAtClosingBrace(text string) (inside, after string, found bool) {
	depth := 1
	for i, c := range text {
		switch c {
		case '{':
			depth++
		case '}':
			depth--
		}
		if depth == 0 {
			return text[:i], text[i+1:], true
		}
	}
	return "", "", false
}

// fillReference returns the value of what stands between ${ and }.
func (d *decoder) fillReference(reference string, at Place, secret bool) (expansion, error) {
	if name, isFile := strings.CutPrefix(reference, "file:"); isFile {
		return d.fillFile(name, at, secret)
	}
	return d.fillVariable(reference, at, secret)
}

func (d *decoder) fillFile(name string, at Place, secret bool) (expansion, error) {
	e, err := d.fill(name, at, false)
	if err != nil || e.text == "" {
		return e, err
	}
	path := d.resolve(e)
	data, err := path.Read()
	// Windows PowerShell writes UTF-16, with a byte order mark. What cannot be decoded is replaced, so this cannot fail.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	e.text = strings.TrimSpace(string(decoded))
	u := use{value: e.text, at: at, secret: secret, file: &fileUse{}}
	switch {
	case err != nil:
		u.fault = err.Error() + "; create the file or correct its name"
	case strings.ContainsAny(e.text, "\x00\uFFFD"): // Bytes that are no UTF-8 count as the second.
		u.fault = fmt.Sprintf("the file %s is not text in UTF-8; save it as that, or put binary data in hex", path)
	case secret && e.text == "":
		u.fault = fmt.Sprintf("the file %s is empty; put the credential in it", path)
	}
	e.uses = append(e.uses, u)
	if secret {
		d.profile.addSecret(e.text)
	}
	return e, nil
}

func (d *decoder) fillVariable(reference string, at Place, secret bool) (expansion, error) {
	name, fallback, hasFallback := strings.Cut(reference, ":-")
	if !isVariableName(name) {
		return expansion{}, fmt.Errorf("${%s} is not a variable; write ${NAME}, ${NAME:-default} or ${file:PATH}, "+
			"or $${ for the characters themselves", name)
	}
	declared := d.profile.Env[name]
	u := use{name: name, at: at, hasDefault: hasFallback || declared.Default != nil}
	d.lookUp(&u)
	if secret || declared.Secret != nil || detect.Variable(name, u.value) {
		d.profile.markSecret(&u)
	}

	e := expansion{text: u.value, uses: []use{u}, given: u.value != ""}
	switch {
	case u.value != "":
	case hasFallback:
		inner, err := d.fill(fallback, at, u.secret)
		if err != nil {
			return e, err
		}
		e.text = inner.text
		e.include(inner)
	case declared.Default != nil:
		e.text = *declared.Default
	}
	return e, nil
}

// markSecret makes a credential of a variable or file, unless the profile declares that it is none.
// A blank credential is a fault, since calls would go out without it. A default makes it optional.
func (p *Profile) markSecret(u *use) {
	declared := p.Env[u.name]
	if declared.Secret != nil && !*declared.Secret {
		return
	}
	u.secret = true
	p.addSecret(u.value)
	if u.name != "" && u.value == "" && !u.hasDefault && u.fault == "" {
		u.fault = fmt.Sprintf("the variable %s is blank; give it the credential, "+
			"or write ${%s:-} if calls may go without one", p.describeVariable(u.name), u.name)
	}
}

func (p *Profile) addSecret(value string) {
	if value != "" && !slices.Contains(p.Secrets, value) {
		p.Secrets = append(p.Secrets, value)
	}
}

// lookUp gives a use its variable's trimmed value, or the reason why the profile cannot do without one.
func (d *decoder) lookUp(u *use) {
	declared := d.profile.Env[u.name]
	value, isSet := d.env(u.name)
	value = strings.TrimSpace(value)
	if isUnfilledReference(u.name, value) {
		value = ""
		isSet = false
	}
	variable := d.profile.describeVariable(u.name)
	if value == "" {
		mayBeBlank := u.hasDefault || (isSet && !declared.Required)
		if !mayBeBlank {
			u.fault = fmt.Sprintf("the variable %s is not set; set it in the server's environment", variable)
		}
		return
	}
	if declared.accepts(value) {
		u.value = value
		return
	}
	u.isMismatch = true
	mismatch := fmt.Sprintf("the variable %s does not match %s", variable, declared.Pattern)
	if u.hasDefault {
		d.profile.Warnings = append(d.profile.Warnings, mismatch+"; its default is used")
		return
	}
	u.fault = mismatch + "; correct it"
}

// isUnfilledReference reports whether a client has handed over its own reference to a variable that it does not have.
func isUnfilledReference(name, value string) bool {
	switch value {
	case "$" + name, "${" + name + "}", "${" + name + ":-}", "${env:" + name + "}", "${user_config." + name + "}":
		return true
	}
	return false
}

func (v Variable) accepts(value string) bool {
	if v.Pattern == "" {
		return true
	}
	matches, _ := regexp.MatchString("^(?:"+v.Pattern+")$", value) // A bad pattern is a fault of its own.
	return matches
}

// describeVariable returns a variable's name with its description, for a message.
func (p *Profile) describeVariable(name string) string {
	description := strings.TrimSuffix(p.Env[name].Description, ".")
	if description == "" {
		return name
	}
	return name + " (" + description + ")"
}

func isVariableName(name string) bool {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
	const digits = "0123456789"
	if name == "" || strings.IndexByte(digits, name[0]) >= 0 {
		return false
	}
	return strings.Trim(name, letters+digits) == ""
}
