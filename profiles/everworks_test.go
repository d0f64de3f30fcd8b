package profiles_test

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/overlay"
	"github.com/toolgate-mcp/toolgate/internal/testkit/builtin"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

const someID = "e0df48c9-42f2-42e6-88f3-30a61bc3a001"

// ownDocument returns a document of our own with the profile's routes. Each body has the fields
// that the profile allows, those that it closes, and one that a later API might add.
func ownDocument(t *testing.T) object {
	t.Helper()
	paths := map[string]object{}
	closed := builtin.ClosedFields(t)
	for _, entry := range loadWorks(t, nil).Tools {
		method, path, _ := strings.Cut(entry.Operation, " ")
		operation := object{"responses": object{"200": object{"description": "Done"}}}
		if method != http.MethodGet {
			names := slices.Concat(entry.Only, slices.Sorted(maps.Keys(closed[entry.Name])), []string{"skipReview"})
			if entry.Name == "propose_goal_dod" {
				names = append(names, "criteria.proposed", "criteria.source")
			}
			operation["requestBody"] = object{"content": object{"application/json": object{"schema": schemaWith(names)}}}
		}
		if paths[path] == nil {
			paths[path] = object{}
		}
		paths[path][strings.ToLower(method)] = operation
	}
	paths["/api/works/stats"] = object{"get": object{}}
	return object{"openapi": "3.1.0", "info": object{"title": "Stand-in", "version": "1"}, "paths": paths}
}

// schemaWith describes an object with these fields, of any type. "a.b" is a field of the items of a.
func schemaWith(names []string) object {
	properties := object{}
	nested := map[string][]string{}
	for _, name := range names {
		outer, inner, isNested := strings.Cut(name, ".")
		properties[outer] = object{}
		if isNested {
			nested[outer] = append(nested[outer], inner)
		}
	}
	for outer, inner := range nested {
		properties[outer] = object{"type": "array", "items": schemaWith(inner)}
	}
	return object{"type": "object", "properties": properties}
}

func TestEverWorksFetchesItsDocument(t *testing.T) {
	a := rig.NewAPI(t)
	a.Answer(rig.JSON(http.StatusOK, builtin.Encode(t, ownDocument(t))))
	for _, suffix := range []string{"", "/", "/api", "/api/"} {
		variables := env{"EVER_WORKS_API_KEY": " " + builtin.WorksKey + "\n", "EVER_WORKS_API_URL": a.URL + suffix, "EVER_WORKS_SCOPE_SLUG": "@personal"}
		s := builtin.Open(t, a, toolgate.Options{Profiles: []string{"ever-works"}}, variables)
		if fetches := a.Take(); len(fetches) != 1 || target(fetches[0]) != "/api/openapi.json" {
			t.Fatalf("%q: the document was fetched by %v", suffix, fetches)
		}
		_, r := s.Send(t, "list_works", nil)
		if got := []string{target(r), r.Header.Get("x-api-key"), r.Header.Get("x-scope-slug")}; !slices.Equal(got, []string{"/api/works", builtin.WorksKey, "@personal"}) {
			t.Errorf("%q: got %q", suffix, got)
		}
	}
}

func TestEverWorksRemovesEveryKnownSecretKey(t *testing.T) {
	s := builtin.OpenWorks(t, ownDocument(t))
	for key := range strings.FieldsSeq(`accessToken apiKey apiToken authToken backupCodes bearerToken clientSecret emailVerificationExpires
		emailVerificationToken encryptedKey encryptedSecret hashedPassword idToken jwt jwtToken lastLoginIp oauthToken otp password passwordHash
		passwordResetExpires passwordResetToken privateKey refreshToken salt secret sessionToken token totpSecret twoFactorBackupCodes twoFactorSecret
		verificationToken magicLinkToken platformSyncSecretEncrypted webhookSecretEncrypted deployAuthSecretEncrypted deployCookieSecretEncrypted
		deployDatabaseUrlEncrypted secretKey accessKey secretAccessKey customConnectionString secretSettings`) {
		for _, spelling := range []string{key, strings.ToUpper(key), strings.ToLower(key)} {
			s.API.Answer(rig.JSON(http.StatusOK, builtin.Encode(t, object{"work": object{spelling: "zebra 4471", "maxSkillContextTokens": 8000}})))
			result, _ := s.Send(t, "get_work", object{"id": someID})
			rig.Holds(t, result.Text, "!zebra")
			rig.Holds(t, result.Text, "8000")
		}
	}
}

func TestEverWorksRepairsOnlyWhatIsWrong(t *testing.T) {
	repairs, err := overlay.Parse("repairs", []byte(builtin.Read(t, "ever-works/repairs.yaml")))
	if err != nil {
		t.Fatal(err)
	}
	repaired := func(text string) string {
		document := jsontree.MustParse(text)
		if unmatched, err := repairs.Apply(document); err != nil || unmatched != nil {
			t.Fatalf("got %v and the unmatched actions %q", err, unmatched)
		}
		return document.String()
	}
	once := repaired(`{"paths":{
		"/api/tasks":{"get":{"parameters":[{"name":"label","in":"query","required":true}]}},
		"/api/inbox":{"get":{"parameters":[]},"post":{}}},
		"components":{"schemas":{
		"CreateTaskDto":{"type":"object","properties":{}},
		"UpdateGoalLimitsDto":{"properties":{"spendCapCents":{"type":"object"}}}}}}`)
	rig.Holds(t, once, `"name":"label","in":"query","required":false`, `"name":"offset"`, `"post":{}`, `"required":["title"]`,
		`"spendCapCents":{"type":"integer"}`)
	if twice := repaired(once); twice != once {
		t.Errorf("a repaired document changed again:\n%s\n%s", once, twice)
	}

	right := jsontree.MustParse(`{"paths":{
		"/api/tasks":{"get":{"parameters":[{"name":"label","in":"query"},{"name":"board","in":"query","required":true}]}},
		"/api/inbox":{"get":{"parameters":[{"name":"cursor","in":"query"}]}}},
		"components":{"schemas":{
		"CreateTaskDto":{"required":["title"],"properties":{"title":{"type":"string","maxLength":500}}},
		"UpdateMissionDto":{"properties":{"schedule":{"type":["string","null"]}}},
		"UpdateGoalLimitsDto":{"properties":{"spendCapCents":{"type":"number"}}}}}}`).String()
	if got := repaired(right); got != right {
		t.Errorf("a right document was changed:\n%s\n%s", right, got)
	}
}
