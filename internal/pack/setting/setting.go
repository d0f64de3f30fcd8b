// Package setting judges a profile's settings as they are written, before variables are
// filled in, for the commands that carry them to another place.
package setting

import (
	"errors"
	"net/netip"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// Kind is what a key holds.
type Kind int

// The kinds of key.
const (
	Plain Kind = iota
	File
	Folder
	Secret
)

// KindOf returns the kind of a dotted key, such as api.overlays or server.keys[0].key.
func KindOf(key string) Kind {
	t := reflect.TypeFor[profile.Profile]()
	for step := range strings.SplitSeq(key, ".") {
		step, _, _ = strings.Cut(step, "[")
		if t.Kind() != reflect.Struct {
			return Plain
		}
		fields := reflect.VisibleFields(t)
		i := slices.IndexFunc(fields, func(f reflect.StructField) bool { return f.Tag.Get("key") == step })
		if i < 0 {
			return Plain
		}
		if _, isSecret := fields[i].Tag.Lookup("secret"); isSecret {
			return Secret
		}
		if t = fields[i].Type; t.Kind() == reflect.Slice {
			t = t.Elem()
		}
	}
	switch t {
	case reflect.TypeFor[profile.Path]():
		return File
	case reflect.TypeFor[profile.Folder]():
		return Folder
	}
	return Plain
}

// Needs returns the variables that the profiles read when served on stdio, by name.
func Needs(profiles []*profile.Profile) []profile.Need {
	isUnread := func(key string) bool {
		return slices.ContainsFunc([]string{"package.", "server.http", "server.keys", "server.oauth", "server.tls", "server.origins", "server.hosts"},
			func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	}
	var needs []profile.Need
	for _, p := range profiles {
		for _, need := range p.Variables() {
			used := len(need.Settings)
			if need.Settings = slices.DeleteFunc(need.Settings, isUnread); used > 0 && len(need.Settings) == 0 {
				continue
			}
			if i := slices.IndexFunc(needs, func(n profile.Need) bool { return n.Name == need.Name }); i >= 0 {
				needs[i].Required, needs[i].Secret = needs[i].Required || need.Required, needs[i].Secret || need.Secret
			} else {
				needs = append(needs, need)
			}
		}
	}
	slices.SortFunc(needs, func(a, b profile.Need) int { return strings.Compare(a.Name, b.Name) })
	return needs
}

// Judge finds credentials that are written out where a variable belongs.
type Judge struct {
	redactor                    *redact.Redactor
	opening, fallback, longWord *regexp.Regexp
}

// NewJudge returns a Judge that also knows these values to be credentials.
func NewJudge(secrets ...string) *Judge {
	const shortest = 6 // a shorter value is in many an innocent text
	secrets = slices.DeleteFunc(slices.Clone(secrets), func(s string) bool { return len(s) < shortest })
	return &Judge{
		redactor: redact.New(redact.Rules{Values: secrets}),
		opening:  regexp.MustCompile(`\$\{file:[^}]*|\$\{\w+(:-)?`),
		fallback: regexp.MustCompile(`\$\{\w+:-[^$}]`),
		longWord: regexp.MustCompile(`[A-Za-z0-9+_=]{20,}`),
	}
}

// IsCredential reports whether the text written for a key holds a credential itself.
func (j *Judge) IsCredential(key, text string) bool {
	literal := strings.ReplaceAll(j.opening.ReplaceAllString(text, ""), "}", "")
	isWrittenOut := strings.TrimSpace(literal) != "" && (!j.opening.MatchString(text) || j.fallback.MatchString(text))
	header, isHeader := strings.CutPrefix(key, "api.headers.")
	switch {
	case KindOf(key) != Secret || key == "server.store":
		return j.Holds(text)
	case isWrittenOut && (!isHeader || j.isCredentialHeader(header)):
		return true
	}
	return j.Holds(text) || slices.ContainsFunc(j.longWord.FindAllString(literal, -1), func(word string) bool { return strings.ContainsAny(word, "0123456789") })
}

// Holds reports whether free text holds something of a credential's shape, or a known value.
func (j *Judge) Holds(text string) bool { return j.redactor.Text(text) != text }

// HoldsKnown reports whether data holds one of the known values.
func (j *Judge) HoldsKnown(data []byte) bool { return j.redactor.Leaks(data) }

// NamesSecret reports whether a field of this name holds a secret.
func (j *Judge) NamesSecret(name string) bool { return j.redactor.SecretKey(name) }

func (j *Judge) isCredentialHeader(name string) bool {
	return j.NamesSecret(name) || slices.ContainsFunc(words.Split(name), func(word string) bool {
		return slices.Contains(strings.Fields("auth authorization authentication cookie jwt key apikey pass pat session signature token"), word)
	})
}

// CheckURL says why a remote server's URL cannot be handed to clients. It never quotes the URL.
func CheckURL(text string) error {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" || strings.ContainsAny(text, " {}"):
		return errors.New("the server's URL is not an http or https URL; write it as https://host/mcp")
	case u.User != nil || NewJudge().Holds(text):
		return errors.New("the server's URL holds a credential; remove it, since clients sign in by themselves")
	case strings.Contains(text, "#"):
		return errors.New("the server's URL has a #fragment; remove it")
	case u.Scheme == "http" && !IsLoopback(u):
		return errors.New("the server's URL is plain http beyond this machine; use https")
	}
	return nil
}

// IsLoopback reports whether a URL names the machine that reads it.
func IsLoopback(u *url.URL) bool {
	address, _ := netip.ParseAddr(u.Hostname())
	return u.Hostname() == "localhost" || address.IsLoopback()
}

// Slug returns a name in lower-case letters, digits and single dashes, or "".
func Slug(name string) string {
	const longest = 64
	slug := strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }), "-")
	return strings.TrimSuffix(slug[:min(len(slug), longest)], "-")
}
