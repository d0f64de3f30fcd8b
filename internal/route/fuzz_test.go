package route

import (
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzRoute reads any template. Its parts lose nothing, and a never route that is written like it
// matches the request that fills its placeholders.
func FuzzRoute(f *testing.F) {
	f.Add("/tasks/{id}/approve", "7")
	f.Add("/Files/{name}.{type}:copy/{+rest}{?page}", "a%20b")
	f.Add("/users/:id//a%2Fb/{id?}#x", "É")
	f.Add("/jobs/:{verb}", "cancel")
	f.Fuzz(func(t *testing.T, template, value string) {
		var rejoined strings.Builder
		for _, part := range Parts(template) {
			if part.Placeholder {
				part.Text = "{" + part.Text + "}"
			}
			rejoined.WriteString(part.Text)
		}
		if rejoined.String() != template {
			t.Fatalf("the parts make %q", rejoined.String())
		}
		never, err := Parse("POST " + template)
		isOneValue := value != "" && !strings.Contains(value, "/")
		// A % beside a placeholder would make an escape with the value, which a request always escapes itself.
		if err != nil || !isOneValue || strings.Contains(template, "%") || strings.TrimSpace(template) != template {
			return
		}
		path, _ := Split(template)
		var sent strings.Builder
		for _, part := range Parts(path) {
			if part.Placeholder {
				part.Text = url.PathEscape(value)
			}
			sent.WriteString(part.Text)
		}
		if utf8.ValidString(template) && utf8.ValidString(value) && !never.Matches("POST", AsSent(sent.String())) {
			t.Errorf("%q is not on the route %q", sent.String(), never.Key())
		}
	})
}
