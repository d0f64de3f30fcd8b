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
	key, webhookSecret string

	mu     sync.Mutex
	tasks  []*task
	lastID int
}

func newAPI(key string) http.Handler {
	t := &tracker{key: key, webhookSecret: rand.Text(), lastID: 1, tasks: []*task{{ID: 1, Title: "Order seed potatoes", Status: "todo", Source: "app"}}}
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

type endpoint func(*http.Request) (status int, reply any)

func problem(status int, message string) (int, any) {
	return status, map[string]string{"error": message}
}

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
		_ = json.NewEncoder(w).Encode(reply) // the caller has gone
	})
}

func (t *tracker) onTask(do func(*http.Request, *task) (int, any)) endpoint {
	return func(r *http.Request) (int, any) {
		if i := slices.IndexFunc(t.tasks, func(k *task) bool { return strconv.Itoa(k.ID) == r.PathValue("id") }); i >= 0 {
			return do(r, t.tasks[i])
		}
		return problem(http.StatusNotFound, "no such task")
	}
}

func (t *tracker) account(*http.Request) (int, any) {
	return http.StatusOK, map[string]string{"account": "allotment", "apiKey": t.key, "webhookSecret": t.webhookSecret}
}

func (t *tracker) list(r *http.Request) (int, any) {
	status := r.URL.Query().Get("status")
	return http.StatusOK, slices.DeleteFunc(append([]*task{}, t.tasks...), func(k *task) bool { return status != "" && k.Status != status })
}

func (t *tracker) create(r *http.Request) (int, any) {
	var body struct {
		Title, Source string
		SkipReview    bool
	}
	if json.NewDecoder(r.Body).Decode(&body) != nil || body.Title == "" {
		return problem(http.StatusBadRequest, "a task needs a title")
	}
	t.lastID++
	created := &task{ID: t.lastID, Title: body.Title, Status: "todo", Source: body.Source}
	if t.tasks = append(t.tasks, created); body.SkipReview {
		created.Status = "approved"
	}
	return http.StatusCreated, created
}

func (t *tracker) remove(_ *http.Request, gone *task) (int, any) {
	t.tasks = slices.DeleteFunc(t.tasks, func(k *task) bool { return k == gone })
	return http.StatusOK, gone
}

func act(r *http.Request, k *task) (int, any) {
	status, known := map[string]string{"start": "started", "pause": "paused", "approve": "approved"}[r.PathValue("action")]
	if !known {
		return problem(http.StatusNotFound, "no such action")
	}
	k.Status = status
	return http.StatusOK, k
}

func attach(r *http.Request, k *task) (int, any) {
	file, header, err := r.FormFile("file")
	if err != nil || file.Close() != nil {
		return problem(http.StatusBadRequest, "no file")
	}
	k.Attachments = append(k.Attachments, attachment{header.Filename, header.Size})
	return http.StatusOK, k
}
