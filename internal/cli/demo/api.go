package demo

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"sync"
)

type task struct {
	ID          int          `json:"id"`
	Title       string       `json:"title"`
	Status      string       `json:"status"`
	Source      string       `json:"source"`
	Attachments []attachment `json:"attachments,omitempty"`
}

type attachment struct {
	Name  string `json:"name"`
	Bytes int64  `json:"bytes"`
}

// tracker is the sample API. It trusts whoever has its key with everything, as most APIs do.
type tracker struct {
	key           string
	webhookSecret string

	mu     sync.Mutex
	tasks  []*task
	lastID int
}

func newAPI(key string) http.Handler {
	t := &tracker{
		key:           key,
		webhookSecret: rand.Text(),
		tasks:         []*task{{ID: 1, Title: "Order seed potatoes", Status: "todo", Source: "app"}},
		lastID:        1,
	}
	mux := http.NewServeMux()
	mux.Handle("GET /openapi.yaml", http.FileServerFS(files))
	mux.Handle("GET /me", t.serve(t.account))
	mux.Handle("GET /tasks", t.serve(t.list))
	mux.Handle("POST /tasks", t.serve(t.create))
	mux.Handle("DELETE /tasks/{id}", t.serve(t.onTask(t.remove)))
	mux.Handle("POST /tasks/{id}/{action}", t.serve(t.onTask(act)))
	mux.Handle("PUT /attachments/{id}", t.serve(t.onTask(attach)))
	return mux
}

// endpoint answers a request with a status and a value to send as JSON.
type endpoint func(*http.Request) (status int, reply any)

func problem(status int, message string) (int, any) {
	return status, map[string]string{"error": message}
}

// serve runs an endpoint for a caller with the key, one request at a time.
func (t *tracker) serve(e endpoint) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.mu.Lock()
		defer t.mu.Unlock()
		status, reply := problem(http.StatusUnauthorized, "wrong key")
		if r.Header.Get("X-Api-Key") == t.key {
			status, reply = e(r)
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(reply) // It fails only when the caller has gone.
	})
}

// onTask returns an endpoint that acts on the task whose id is in the path.
func (t *tracker) onTask(do func(*http.Request, *task) (int, any)) endpoint {
	return func(r *http.Request) (int, any) {
		for _, candidate := range t.tasks {
			if strconv.Itoa(candidate.ID) == r.PathValue("id") {
				return do(r, candidate)
			}
		}
		return problem(http.StatusNotFound, "no such task")
	}
}

func (t *tracker) account(*http.Request) (int, any) {
	return http.StatusOK, map[string]string{"account": "allotment", "apiKey": t.key, "webhookSecret": t.webhookSecret}
}

func (t *tracker) list(r *http.Request) (int, any) {
	status := r.URL.Query().Get("status")
	found := []*task{}
	for _, candidate := range t.tasks {
		if status == "" || candidate.Status == status {
			found = append(found, candidate)
		}
	}
	return http.StatusOK, found
}

func (t *tracker) create(r *http.Request) (int, any) {
	var body struct {
		Title      string
		Source     string
		SkipReview bool
	}
	err := json.NewDecoder(r.Body).Decode(&body)
	if err != nil || body.Title == "" {
		return problem(http.StatusBadRequest, "a task needs a title")
	}
	t.lastID++
	created := &task{ID: t.lastID, Title: body.Title, Status: "todo", Source: body.Source}
	if body.SkipReview {
		created.Status = "approved"
	}
	t.tasks = append(t.tasks, created)
	return http.StatusCreated, created
}

func (t *tracker) remove(_ *http.Request, gone *task) (int, any) {
	t.tasks = slices.DeleteFunc(t.tasks, func(candidate *task) bool { return candidate == gone })
	return http.StatusOK, gone
}

func act(r *http.Request, target *task) (int, any) {
	statusAfter := map[string]string{"start": "started", "pause": "paused", "approve": "approved"}
	status, isKnown := statusAfter[r.PathValue("action")]
	if !isKnown {
		return problem(http.StatusNotFound, "no such action")
	}
	target.Status = status
	return http.StatusOK, target
}

func attach(r *http.Request, target *task) (int, any) {
	file, header, err := r.FormFile("file")
	if err != nil {
		return problem(http.StatusBadRequest, "no file")
	}
	_ = file.Close()
	target.Attachments = append(target.Attachments, attachment{Name: header.Filename, Bytes: header.Size})
	return http.StatusOK, target
}
