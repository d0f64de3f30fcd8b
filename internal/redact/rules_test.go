package redact_test

import (
	"encoding/base64"
	"encoding/hex"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/redact"
)

func TestPatterns(t *testing.T) {
	const link = "https://files.example/a?X-Amz-Credential=AK¦IAIOSFODNN7EXAMPLE%2F1&X-Amz-Signature="
	for _, tt := range []struct{ keys, keep, sample string }{
		{"*_code", "", `{"doorCode":"«a»","coded":"b"}`},
		{"owner.phone", "", `{"a":[{"owner":{"phone":"«1»"}}],"shop":{"phone":"2"},"phone":"3","owner.phone":"«4»"}`},
		{"owner.phone", "", "owner:\n  phone: «1»\nshop:\n  phone: 2"},
		{"owner.phone", "", "<a><owner><phone>«1»</phone></owner><phone>2</phone></a>"},
		{"$.a", "", `{"a":"«1»","b":{"a":"2"}}`},
		{"items[*].pin items.*.tan", "", `{"items":[{"pin":"«1»","tan":"«2»"}],"pin":"3"}`},
		{"vars.*", "", `{"vars":{"a":"«1»"},"a":"2"}`},
		{"user.**.pin", "", `{"user":{"a":{"b":{"pin":"«1»"}}},"pin":"2"}`},
		{"", "*_token", `{"card_token":"a1","password":"«a1»"}`},
		{"", "coin.token", `{"coin":{"token":"a1"},"token":"«a1»"}`},
		{"bank.token", "*", `{"bank":{"token":"«a1»"},"token":"a1"}`},
		{"", "download_url", `{"download_url":"` + link + `ab12","other":"https://a.example/?sig=«ab12»"}`},
		{"", "download_url", "download_url: " + link + "ab12\nother: https://a.example/?sig=«ab12»"},
		{"", "download_url", `{"download_url":"https://a.example/?key=«` + ownKey + `»"}`},
		{"", "recovered", `{"recovered":["Password: Hq4tW9bK2mZr","«sk_¦live_4eC39HqLyjWDarjtT1zdp7dc»"]}`},
	} {
		rules := redact.Rules{Keys: strings.Fields(tt.keys), Keep: strings.Fields(tt.keep), Values: []string{ownKey}}
		check(t, redact.New(rules), tt.sample, "", nil)
	}
}

func TestComplaintsStayOnlyInRejections(t *testing.T) {
	r := redact.New(redact.Rules{})
	check(t, r.KeepingComplaints(), `{"password":["This field must be given.","too_short"],"a":{"password":"«correct horse»"}}`, "", nil)
	check(t, r, `{"password":"«this must be given»"}`, "", nil)
}

func TestColouredLogs(t *testing.T) {
	check(t, redact.New(redact.Rules{}), "\x1b[36mpassword\x1b[0m=\x1b[1m«v4lue»\x1b[0m user=ada", "", nil)
}

func TestVerbatimKeepsTheLayout(t *testing.T) {
	sent, want := marked("{\r\n  \"pass\\u0077ord\" : \"«a\\/b»\",\r\n  \"otp\": ‹1234›, \"a\": \"\\u00e9\"\r\n}\r\n\r\n{}\n")
	if got := redact.New(redact.Rules{}).Verbatim([]byte(sent), "text/plain", nil); string(got) != want {
		t.Errorf("got %q", got)
	}
}

func wrapped(text string, width int) string {
	var lines strings.Builder
	for line := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString([]byte(text))), width) {
		lines.WriteString(string(line) + "\n")
	}
	return lines.String()
}

func TestFilesInBase64(t *testing.T) {
	sent, want := marked("# Réglages\nDEBUG=0\nDB_PASSWORD=«Hq4tW9bK2mZr»\nREGION=north\n")
	for _, width := range []int{60, 76, 1000} {
		got, _ := redact.New(redact.Rules{}).Body(encode(t, object{"content": wrapped(sent, width)}), "", nil)
		file, _ := redact.DecodeBase64([]byte(dig[string](decode[any](t, string(got)), "content")))
		if string(file.Text) != want {
			t.Errorf("in lines of %d: got %q", width, file.Text)
		}
	}
}

func TestOwnCredentialInWrappedBase64AtEveryOffset(t *testing.T) {
	r := redact.New(redact.Rules{Values: []string{ownKey}})
	check(t, r, "got «"+hex.EncodeToString([]byte(ownKey))+"»", "", nil)
	for offset := range 171 {
		for _, filler := range []string{"a", "\x01"} {
			encoded := wrapped(strings.Repeat(filler, offset)+ownKey+strings.Repeat(filler, 70), 76)
			for _, text := range []string{encoded, "Body:\r\n  " + strings.ReplaceAll(encoded, "\n", "\r\n  ")} {
				inJSON, _ := r.Body(encode(t, []string{text}), "", nil)
				if !r.Leaks([]byte(text)) || revealsOwnKey(r.Text(text)) || revealsOwnKey(decode[[]string](t, string(inJSON))[0]) {
					t.Fatalf("offset %d: the credential stays in %q", offset, text)
				}
			}
		}
	}
}

// revealsOwnKey decodes each run of base64 from each of its first digits.
func revealsOwnKey(text string) bool {
	for _, run := range regexp.MustCompile(`[A-Za-z0-9+/]+`).FindAllString(strings.Join(strings.Fields(text), ""), -1) {
		for start := range min(4, len(run)) {
			decoded, _ := base64.RawStdEncoding.DecodeString(run[start:])
			if strings.Contains(string(decoded), ownKey[:4]) || strings.Contains(string(decoded), ownKey[len(ownKey)-4:]) {
				return true
			}
		}
	}
	return false
}

// Free text is searched only near the stems of vocabulary/stems.txt, so each name needs one.
func TestEverySecretNameIsFoundInText(t *testing.T) {
	data, err := os.ReadFile("vocabulary/secret-names.txt")
	if err != nil {
		t.Fatal(err)
	}
	isSecret := false
	for line := range strings.Lines(string(data)) {
		if strings.HasPrefix(line, "[") {
			isSecret = strings.HasPrefix(line, "[secret") || strings.HasPrefix(line, "[possible")
			continue
		}
		for _, name := range strings.Fields(line) {
			if isSecret && !strings.HasPrefix(line, "#") {
				check(t, redact.New(redact.Rules{}), "at "+strings.Replace(name, "*", "my", 1)+"=«Hq4tW9bK2mZra8Jd3kLq»", "", nil)
			}
		}
	}
}
