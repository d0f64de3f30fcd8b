//go:build e2e

package everworks_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/testkit"
	"github.com/toolgate-mcp/toolgate/internal/testkit/builtin"
)

const someID = "e0df48c9-42f2-42e6-88f3-30a61bc3a001"

// schema is the part of JSON Schema in which Ever Works' validators and our tools are described.
type schema struct {
	Type                any
	Format              string
	Enum                []any
	Minimum, Maximum    *float64
	MinLength, MinItems int
	MaxLength, MaxItems *int
	Items               *schema
	Properties          map[string]*schema
	Required            []string
}

func (s *schema) kind() string {
	if kinds, isList := s.Type.([]any); isList {
		return kinds[0].(string)
	}
	kind, _ := s.Type.(string)
	return kind
}

// sample returns a value as a model that sees only the schema might write it, with all properties or the required ones.
func (s *schema) sample(all bool) any {
	switch kind := s.kind(); {
	case s.Enum != nil:
		return s.Enum[0]
	case kind == "object":
		value := object{}
		for name, property := range s.Properties {
			if !all && !slices.Contains(s.Required, name) {
				continue
			} else if value[name] = property.sample(all); value[name] == sampleText && (name == "id" || strings.HasSuffix(name, "Id")) {
				value[name] = someID
			}
		}
		return value
	case kind == "array":
		return []any{s.Items.sample(all)}
	case kind == "boolean":
		return true
	case kind == "number" || kind == "integer":
		return 2
	case s.Format == "uuid":
		return someID
	case s.Format == "date-time":
		return "2030-01-02T03:04:05Z"
	}
	return sampleText
}

const sampleText = "some plain text"

// check judges a value as the API does: an object with properties takes no others, and null passes for an optional field.
func (s *schema) check(value any) error {
	within := func(n, least int, most *int) bool { return n >= least && (most == nil || n <= *most) }
	var valid bool
	var faults []error
	switch v := value.(type) {
	case string:
		_, notATime := time.Parse(time.RFC3339, v)
		valid = s.kind() == "string" && within(len(v), s.MinLength, s.MaxLength) && (s.Format != "date-time" || notATime == nil) &&
			(s.Format != "uuid" || regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`).MatchString(v))
	case float64:
		valid = (s.kind() == "number" || s.kind() == "integer" && v == float64(int(v))) && (s.Minimum == nil || v >= *s.Minimum) && (s.Maximum == nil || v <= *s.Maximum)
	case bool:
		valid = s.kind() == "boolean"
	case []any:
		valid = s.kind() == "array" && within(len(v), s.MinItems, s.MaxItems)
		for i := 0; valid && i < len(v); i++ {
			faults = append(faults, s.Items.check(v[i]))
		}
	case object:
		valid, faults = s.kind() == "object", s.checkFields(v)
	}
	if s.Type != nil && !valid || s.Enum != nil && !slices.Contains(s.Enum, value) {
		return fmt.Errorf("%v is not a valid %s", value, s.kind())
	}
	return errors.Join(faults...)
}

func (s *schema) checkFields(fields object) (faults []error) {
	for _, name := range s.Required {
		if fields[name] == nil {
			faults = append(faults, fmt.Errorf("%s is missing", name))
		}
	}
	for name, value := range fields {
		if property := s.Properties[name]; property == nil && s.Properties != nil {
			faults = append(faults, fmt.Errorf("%s is unknown", name))
		} else if property != nil && value != nil {
			if err := property.check(value); err != nil {
				faults = append(faults, fmt.Errorf("%s: %w", name, err))
			}
		}
	}
	return faults
}

// accepted is what one route's validators take.
type accepted struct {
	Method, Path string
	Body, Query  *schema
	QueryNames   []string
	PathParams   map[string]string
}

// row is a line of tools.tsv.
type row struct {
	group, tool, method, path string
	readOnly, destructive     bool
}

func sharedData(t *testing.T, name string) string {
	t.Helper()
	return builtin.Read(t, testkit.Shared(t, filepath.Join("data", "ever-works", name)))
}

func toolRows(t *testing.T) (rows []row) {
	t.Helper()
	for _, line := range strings.Split(strings.TrimSpace(sharedData(t, "tools.tsv")), "\n")[1:] {
		f := strings.Split(line, "\t")
		rows = append(rows, row{f[0], f[1], f[2], f[3], f[4] == "true", f[5] == "true"})
	}
	if len(rows) != 127 {
		t.Fatalf("tools.tsv has %d tools", len(rows))
	}
	return rows
}

// acceptedByTool reads accepted-fields.json, and later-paths.json for the routes that it lacks.
func acceptedByTool(t *testing.T) map[string]accepted {
	t.Helper()
	routes := builtin.Decode[map[string]accepted](t, sharedData(t, "accepted-fields.json"))
	later := builtin.Decode[map[string]map[string]struct {
		Parameters  []struct{ Name, In string }
		RequestBody struct {
			Content map[string]struct{ Schema *schema }
		}
	}](t, sharedData(t, "later-paths.json"))
	for _, r := range toolRows(t) {
		if operation, isLater := later[r.path][strings.ToLower(r.method)]; isLater {
			a := accepted{Method: r.method, Path: r.path, Body: operation.RequestBody.Content["application/json"].Schema, PathParams: map[string]string{}}
			for _, p := range operation.Parameters {
				if p.In == "query" {
					a.QueryNames = append(a.QueryNames, p.Name)
				} else {
					a.PathParams[p.Name] = "uuid"
				}
			}
			routes[r.tool] = a
		}
	}
	return routes
}

// fields returns the top-level query and body fields.
func (a accepted) fields() map[string]*schema {
	fields := map[string]*schema{}
	for _, name := range a.QueryNames {
		fields[name] = &schema{}
	}
	for _, s := range []*schema{a.Query, a.Body} {
		if s != nil {
			maps.Copy(fields, s.Properties)
		}
	}
	return fields
}

// ServeHTTP stands in for the route: 404 for another, and 400 for what its validators refuse.
func (a accepted) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	mux := http.NewServeMux()
	mux.HandleFunc(a.Method+" "+a.Path, func(w http.ResponseWriter, r *http.Request) {
		var message string
		if err := a.judge(r); err != nil {
			message = err.Error()
			w.WriteHeader(http.StatusBadRequest)
		}
		_ = json.NewEncoder(w).Encode(object{"message": message})
	})
	mux.ServeHTTP(w, r)
}

func (a accepted) judge(r *http.Request) error {
	faults := []error{a.judgeQuery(r.URL.Query())}
	for name, format := range a.PathParams {
		faults = append(faults, (&schema{Type: "string", Format: format}).check(r.PathValue(name)))
	}
	body := object{}
	if err := json.NewDecoder(r.Body).Decode(&body); !errors.Is(err, io.EOF) {
		faults = append(faults, err)
	}
	if a.Body != nil {
		faults = append(faults, a.Body.check(body))
	} else if len(body) > 0 {
		faults = append(faults, errors.New("the route takes no body"))
	}
	return errors.Join(faults...)
}

func (a accepted) judgeQuery(query url.Values) error {
	s, fields := schema{Type: "object", Properties: accepted{Query: a.Query, QueryNames: a.QueryNames}.fields()}, object{}
	for name, values := range query {
		fields[name] = values[0]
		if property := s.Properties[name]; property != nil && property.kind() == "integer" {
			fields[name], _ = strconv.ParseFloat(values[0], 64)
		} else if property != nil && property.kind() == "array" {
			var items []any
			for _, value := range values {
				items = append(items, value)
			}
			fields[name] = items
		}
	}
	return s.check(fields)
}
