package redact_test

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"math/rand/v2"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/toolgate-mcp/toolgate/internal/redact"
)

// A planter makes replies in which secrets hold "v4lue" and other values hold "pl4in".
type planter struct{ *rand.Rand }

func (p planter) pick(list string) string {
	choices := strings.Split(list, "|")
	return choices[p.IntN(len(choices))]
}

func (p planter) secret() string {
	return "v4lue" + p.pick(`-|-|-| |"|'|\|/|&|<|=|: |,|#|%|}|é`) + "v4lue"
}

func (p planter) record(depth int) object {
	record := object{}
	for range 1 + p.IntN(4) {
		plainKey := p.pick("title|owner|secretName|next_page_token|items|city")
		secretKey := p.pick("password|apiKey|client_secret|REFRESH_TOKEN|backupCodes")
		switch choice := p.IntN(7); {
		case choice == 0:
			record[secretKey] = p.secret()
		case choice == 1:
			record[secretKey] = []any{p.secret(), p.secret()}
		case choice == 2:
			record[plainKey] = object{"name": secretKey, "value": p.secret()}
		case choice == 3 && depth > 0:
			record[plainKey] = p.record(depth - 1)
		case choice == 4 && depth > 0:
			record[plainKey] = []any{p.record(depth - 1), p.record(depth - 1)}
		default:
			record[plainKey] = "pl4in" + p.pick(`| a|"|&|é`)
		}
	}
	return record
}

func asXML(name string, value any) string {
	var inner strings.Builder
	switch value := value.(type) {
	case object:
		for key, member := range value {
			inner.WriteString(asXML(key, member))
		}
	case []any:
		for _, item := range value {
			inner.WriteString(asXML("item", item))
		}
	default:
		_ = xml.EscapeText(&inner, fmt.Append(nil, value)) // a Builder cannot fail
	}
	return "<" + name + ">" + inner.String() + "</" + name + ">"
}

func TestPlantedSecretsGoAndTheRestStays(t *testing.T) {
	r := redact.New(redact.Rules{})
	for seed := range uint64(500) {
		p := planter{rand.New(rand.NewPCG(seed, 1))}
		record := p.record(3)
		compact := string(encode(t, record))
		indented, _ := json.MarshalIndent(record, "", "\t")
		inYAML, _ := yaml.Marshal(record)
		for format, body := range map[string]string{
			"JSON":           compact,
			"indented":       string(indented),
			"lines":          compact + "\n" + compact,
			"in a string":    string(encode(t, object{"a": compact})),
			"in two strings": string(encode(t, []string{string(encode(t, []string{compact}))})),
			"truncated":      compact[:p.IntN(len(compact))],
			"log":            "reply was " + compact + " after 2ms",
			"events":         "data: " + compact + "\n\n",
			"form":           "a=" + url.PathEscape(compact),
			"XML":            asXML("reply", record),
			"YAML":           string(inYAML),
		} {
			cleaned, _ := r.Body([]byte(body), "", nil)
			got := string(cleaned)
			if strings.Contains(got, "v4lue") || strings.Count(got, "pl4in") != strings.Count(body, "pl4in") {
				t.Fatalf("seed %d, %s:\nsent %s\n got %s", seed, format, body, got)
			}
		}
	}
}

// However a pair is commented out, and whatever stands around it, its secret goes and other values stay.
func TestCommentedPairsAreReadAsPairs(t *testing.T) {
	r := redact.New(redact.Rules{})
	for seed := range uint64(500) {
		p := planter{rand.New(rand.NewPCG(seed, 3))}
		form := p.pick("- name: N\n  value: V|- value: 'V'\n  name: N|set {\n  name = \"N\"\n  value = \"V\"\n}|" +
			"{\n  \"name\": \"N\",\n  \"value\": \"V\"\n},|[[env]]\nname = \"N\"\nvalue = \"V\"")
		indent, marks := p.pick("|  |    "), "|# |## |// "
		if strings.HasPrefix(form, "[[") {
			indent = ""
		}
		if strings.HasPrefix(form, "- ") {
			marks = "|# |## "
		}
		sample := "env:\n"
		for range 1 + p.IntN(4) {
			name, value, _ := strings.Cut(p.pick("DB_PASSWORD=«letmein»|API_KEY=«Hq4tW9bK2mZr»|REGION=north"), "=")
			mark := p.pick(marks)
			for line := range strings.SplitSeq(strings.NewReplacer("N", name, "V", value).Replace(form), "\n") {
				sample += indent + mark + line + "\n" + p.pick("|||\n|# set by hand\n")
			}
		}
		check(t, r, sample, "text/plain", nil)
	}
}

func TestConcurrentCallersKeepTheirOwnCredentials(t *testing.T) {
	base := redact.New(redact.Rules{})
	var callers sync.WaitGroup
	for caller := range 8 {
		callers.Go(func() {
			for range 50 {
				sample := fmt.Sprintf(`["«caller-%d»","caller-%d"]`, caller, (caller+1)%8)
				check(t, base.With(fmt.Sprint("caller-", caller)), sample, "", nil)
			}
		})
	}
	callers.Wait()
}

func FuzzBody(f *testing.F) {
	for i, sample := range append(samples(f, "json"), samples(f, "text")...) {
		sent, _ := marked(sample)
		f.Add([]byte(sent), uint8(i))
	}
	r := redact.New(redact.Rules{Values: []string{ownKey}})
	mediaTypes := []string{"application/json", "text/plain", "text/csv", "application/x-www-form-urlencoded"}
	f.Fuzz(func(t *testing.T, body []byte, choice uint8) {
		mediaType := mediaTypes[int(choice)%len(mediaTypes)]
		sent := bytes.Clone(body)
		got, format := r.Body(body, mediaType, nil)
		if !bytes.Equal(body, sent) {
			t.Fatal("the input was changed")
		}
		if !utf8.Valid(got) || bytes.Contains(got, []byte(ownKey)) || strings.Contains(r.Text(string(body)), ownKey) {
			t.Fatalf("invalid UTF-8 or our credential in %q", got)
		}
		if mediaType == "application/json" && json.Valid(body) && format != redact.JSON {
			t.Fatalf("valid JSON came back as %q in format %d", got, format)
		}
		if format == redact.Text {
			if again, _ := r.Body(got, mediaType, nil); !bytes.Equal(again, got) {
				t.Fatalf("cleaning %q again gives %q", got, again)
			}
			return
		}
		for line := range bytes.Lines(got) {
			if !json.Valid(line) {
				t.Fatalf("invalid JSON: %q", line)
			}
		}
		var before, after any
		if !bytes.Contains(got, []byte(redact.Marker)) && utf8.Valid(body) && json.Unmarshal(body, &before) == nil {
			if json.Unmarshal(got, &after) != nil || !bytes.Equal(encode(t, before), encode(t, after)) {
				t.Fatalf("nothing was removed, but the value became %q", got)
			}
		}
	})
}

// Texts are spliced from the samples, so that syntaxes meet in ways that nobody planned.
func TestOnlyValuesGoAndCleaningSettles(t *testing.T) {
	r := redact.New(redact.Rules{Values: []string{ownKey}})
	pieces := append(samples(t, "text"), samples(t, "json")...)
	for seed := range uint64(4000) {
		random := rand.New(rand.NewPCG(seed, 2))
		text := "x\n"
		for range 1 + random.IntN(4) {
			piece, _ := marked(pieces[random.IntN(len(pieces))])
			start := random.IntN(2) * random.IntN(len(piece))
			text += piece[start:len(piece)-random.IntN(2)*random.IntN(len(piece)-start)] + planter{random}.pick("\n|\r\n| |")
		}
		text = strings.ToValidUTF8(text, "")
		once := string(r.Verbatim([]byte(text), "", nil))
		if twice := string(r.Verbatim([]byte(once), "", nil)); twice != once {
			t.Fatalf("seed %d: cleaning %q again gives %q", seed, once, twice)
		}
		before, after := strings.Split(text, "\n"), strings.Split(once, "\n")
		if len(before) != len(after) {
			t.Fatalf("seed %d: %q lost a line: %q", seed, text, once)
		}
		for i := range before {
			if !differsOnlyInMarkers(before[i], after[i]) {
				t.Fatalf("seed %d: %q became %q", seed, before[i], after[i])
			}
		}
	}
}

func differsOnlyInMarkers(before, after string) bool {
	if before == after {
		return true
	}
	// A number gains quotes with its marker.
	kept := regexp.MustCompile(`(\\*")?`+regexp.QuoteMeta(redact.Marker)+`(\\*")?`).Split(after, -1)
	for i := range kept {
		kept[i] = regexp.QuoteMeta(kept[i])
	}
	return regexp.MustCompile(`^` + strings.Join(kept, `.+`) + `$`).MatchString(before)
}

func TestCleaningJSONSettles(t *testing.T) {
	r := redact.New(redact.Rules{})
	for _, sample := range append(samples(t, "json"), string(encode(t, samples(t, "text")))) {
		sent, _ := marked(sample)
		once, _ := r.Body([]byte(sent), "", nil)
		if twice, _ := r.Body(once, "", nil); !bytes.Equal(once, twice) {
			t.Errorf("cleaning %s again gives %s", once, twice)
		}
	}
}

// Such a token is told from a method's name only by how it looks, so one in a hundred may stay.
func TestTokensWithAPrefixOfOneLetterGo(t *testing.T) {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	const tokens, mostLeft = 5000, 50
	r := redact.New(redact.Rules{})
	random := rand.New(rand.NewPCG(1, 1))
	var left []string
	for range tokens {
		token := []byte("s.")
		for range 24 {
			token = append(token, alphabet[random.IntN(len(alphabet))])
		}
		if got := r.Text("renewed " + string(token) + " at noon"); got != "renewed "+redact.Marker+" at noon" {
			left = append(left, got)
		}
	}
	if len(left) > mostLeft {
		t.Errorf("%d of %d stayed: %q", len(left), tokens, left)
	}
}
