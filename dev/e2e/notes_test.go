package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

const notesDocument = `openapi: 3.1.0
info: {title: Notes, version: "1"}
paths:
  /notes:
    get: {operationId: listNotes, summary: Lists the notes.}
    post:
      operationId: addNote
      summary: Adds a note.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [text], properties: {text: {type: string}}}
  /notes/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    get: {operationId: getNote, summary: Returns a note.}
    delete: {operationId: deleteNote, summary: Deletes a note.}
`

// noteCount makes the list of notes several results long.
const noteCount = 3000

type note struct {
	ID   int    `json:"id"`
	Text string `json:"text"`
}

// notesRequest is what reached the API.
type notesRequest struct {
	route, text string
	header      http.Header
}

// notesAPI is a small API on loopback that remembers its requests.
type notesAPI struct {
	url string

	mu       sync.Mutex
	received []notesRequest
	// hold, if set, runs before each reply.
	hold func(notesRequest)
}

func startNotesAPI(t *testing.T) *notesAPI {
	api := &notesAPI{}
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	api.url = server.URL
	return api
}

func (a *notesAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/openapi.yaml" {
		fmt.Fprint(w, notesDocument)
		return
	}
	var sent note
	_ = json.NewDecoder(r.Body).Decode(&sent) // only a POST has a body
	request := notesRequest{r.Method + " " + r.URL.Path, sent.Text, r.Header}
	a.mu.Lock()
	a.received = append(a.received, request)
	hold := a.hold
	a.mu.Unlock()
	if hold != nil {
		hold(request)
	}
	var reply any = sent
	if request.route == "GET /notes" {
		notes := make([]note, noteCount)
		for i := range notes {
			notes[i] = note{i, fmt.Sprintf("The text of note number %d.", i)}
		}
		reply = notes
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(reply)
}

// requests returns those for a route such as "GET /notes".
func (a *notesAPI) requests(route string) []notesRequest {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(a.received), func(r notesRequest) bool { return r.route != route })
}

// profile writes a profile for the API, with further keys of api and of the top level, and returns its path.
func (a *notesAPI) profile(t *testing.T, rest string) string {
	return saveInTemp(t, "toolgate.yaml", fmt.Sprintf(`name: notes
tools:
  - operation: listNotes
  - operation: getNote
  - operation: addNote
  - {operation: deleteNote, confirm: true}
api:
  spec: %q
  url: %s
%s`, saveInTemp(t, "openapi.yaml", notesDocument), a.url, rest))
}
