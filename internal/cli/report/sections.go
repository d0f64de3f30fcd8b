package report

import (
	"cmp"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/lock"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

func (r *Report) withheld(g *gateway.Gateway) table {
	t := table{id: "faults", title: "Faults", lead: "Each of these costs a tool or shows a stale entry. toolgate check fails on them.", head: []string{"Fault"}}
	for _, a := range g.APIs {
		for _, line := range slices.Concat(a.Set.Faults, a.Document.Unmatched, a.Set.Defects) {
			t.rows = append(t.rows, []cell{r.text(line)})
		}
	}
	return t
}

// address returns a URL without the parts that may hold a credential, or a file's name without its folder.
func address(place string) string {
	if u, err := url.Parse(place); err == nil && profile.Path(place).IsURL() {
		return profile.WithoutPathKeys((&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String())
	} else if place == "" {
		return ""
	}
	return filepath.Base(place)
}

func addresses[T ~string](places ...T) []string {
	shown := make([]string, len(places))
	for i, place := range places {
		shown[i] = address(string(place))
	}
	return shown
}

// labelled returns a line of a label and its items, or nothing without items.
func (r *Report) labelled(label string, items ...string) cell {
	if code := r.code(items...); len(code) > 0 {
		return append(words(label+" "), code...)
	}
	return nil
}

func orElse(c cell, otherwise string) cell {
	if len(c) == 0 {
		return words(otherwise)
	}
	return c
}

func (r *Report) reach(g *gateway.Gateway) table {
	t := table{id: "reach", title: "Reach", lead: "Where calls and credentials go, and which files they can touch, with the variables as they were set for this report.",
		head: []string{"Subject", "Setting"}}
	var server *profile.Server
	for _, a := range g.APIs {
		p, prefix := a.Profile, ""
		if len(g.APIs) > 1 {
			prefix = p.Name + ": "
		}
		add := func(subject string, parts ...cell) {
			if setting := lines(parts...); len(setting) > 0 {
				t.rows = append(t.rows, []cell{r.text(prefix + subject), setting})
			}
		}
		add("Document", r.text(plain.Clip(a.Document.Title+" "+a.Document.Version, 200)),
			r.labelled("From", cmp.Or(address(string(p.API.Spec)), p.API.SpecPath)), r.labelled("Changed by", addresses(p.API.Overlays...)...))
		add("API", r.servers(a)...)
		add("Credentials", orElse(lines(
			r.labelled("Headers", slices.Sorted(maps.Keys(p.API.Headers))...),
			r.labelled("Security schemes", slices.Sorted(maps.Keys(p.API.Credentials))...),
			r.labelled("An OAuth token from", address(p.API.OAuth.TokenURL)),
			r.labelled("Each caller's own, from the header", p.API.CallerCredential.Header),
			r.labelled("The client certificate", address(string(p.API.TLS.Cert))),
		), "No header or security scheme is set."))
		add("Files read", r.filesRead(g, a)...)
		add("Files written", orElse(r.labelled("Binary replies, in", string(p.Files.DownloadDir)), "None."))
		add("Other hosts", orElse(r.labelled("Public addresses and", p.Files.AllowIPs...), "Public addresses only."),
			words("A file argument's URL or a read's redirect may lead there, without the credentials."))
		add("Replies", words("Secrets are removed by key, by the document's marks and by value."),
			r.labelled("Also removed:", p.Redact.Keys...), r.labelled("Kept although they look secret:", p.Redact.Keep...))
		add("Lock", orElse(r.labelled("Only what is recorded in", address(string(p.Lock))), "None: the tools follow the document when it changes."))
		add("Instructions", r.text(p.Instructions))
		if server == nil || p.Server.At.File != "" {
			server = &p.Server
		}
	}
	t.rows = append(t.rows, []cell{words("Callers"), r.callers(server)})
	return t
}

func (r *Report) servers(a *gateway.API) []cell {
	p := a.Profile
	base, others := address(p.API.URL), map[string]bool{}
	if server := a.Document.Server(); base == "" && server.Host != "" {
		base = address(server.String())
		for _, t := range a.Set.Tools {
			if own := t.Operation.Server(); own != nil && own.Host != "" && own.Host != server.Host {
				others[own.Scheme+"://"+own.Host] = true
			}
		}
	}
	shown := []cell{orElse(r.code(base), "Not set."), r.labelled("Some operations name their own server:", slices.Sorted(maps.Keys(others))...),
		r.labelled("Credentials may also go to", addresses(p.API.Origins...)...)}
	if p.UsesVariable("api.url") {
		shown = append(shown, r.labelled("Set by", p.Setting("api.url")))
	}
	return shown
}

func (r *Report) filesRead(g *gateway.Gateway, a *gateway.API) []cell {
	var takers, dirs []string
	for _, t := range g.Tools {
		if t.API == a && len(t.Files) > 0 {
			takers = append(takers, t.Name)
		}
	}
	if takers == nil {
		return []cell{words("None: no tool takes a file.")}
	}
	files := &a.Profile.Files
	for _, dir := range files.Dirs {
		dirs = append(dirs, string(dir))
	}
	shown := []cell{orElse(r.labelled("Files of up to "+number(int(files.MaxBytes))+" bytes in", dirs...), "No folder is allowed, so file arguments take URLs only.")}
	if files.RemoteCallers {
		shown = append(shown, words("Callers over HTTP may use the folders too."))
	}
	return append(shown, r.labelled("Through", takers...))
}

func (r *Report) callers(server *profile.Server) cell {
	var shown []cell
	holder := func(label, name string, rights profile.Rights) cell {
		tools := ": any tool"
		if rights.Groups != nil && len(rights.Groups) == 0 {
			tools = ": no tool"
		} else if rights.ReadOnly {
			tools += " that only reads"
		}
		return slices.Concat(r.labelled(label, name), cell{{text: tools}}, r.labelled(" in", rights.Groups...))
	}
	for _, key := range server.Keys {
		line := holder("The key", key.Name, key.Rights)
		if key.Metrics {
			line = append(line, span{text: "; the metrics"})
		}
		shown = append(shown, line)
	}
	shown = append(shown, r.labelled("Tokens issued by", address(server.OAuth.Issuer)))
	for _, scope := range slices.Sorted(maps.Keys(server.OAuth.Scopes)) {
		shown = append(shown, holder("The scope", scope, server.OAuth.Scopes[scope]))
	}
	if server.AdmitCredential {
		shown = append(shown, words("Anyone who brings a credential of their own, which the API judges."))
	}
	return orElse(lines(shown...), "The profile names none: the client that starts the server, or over HTTP the holder of its key.")
}

func (r *Report) variables(g *gateway.Gateway) table {
	t := table{id: "variables", title: "Variables", head: []string{"Variable", "Kind", "Used in", "Description"}}
	for _, a := range g.APIs {
		for _, v := range a.Profile.Variables() {
			kind := words("optional")
			if v.Required {
				kind = words("required")
			}
			if v.Secret {
				kind = append(kind, span{text: ", secret"})
			} else {
				kind = append(kind, r.labelled(", by default", v.Default)...)
			}
			t.rows = append(t.rows, []cell{r.code(v.Name), kind, r.code(slices.Compact(v.Settings)...), r.text(v.Description)})
		}
	}
	return t
}

func (r *Report) neverRoutes(g *gateway.Gateway) table {
	t := table{id: "never", title: "Never", lead: "Routes that only people may use. A request to one is refused, whichever tool makes it.",
		head: []string{"Route", "Operations on it"}, empty: "The profile has no never routes."}
	for _, a := range g.APIs {
		for _, never := range a.Profile.Never {
			var found []cell
			for _, op := range a.Document.Operations {
				if never.Covers(op.Route) {
					found = append(found, r.text(cmp.Or(summary(op), op.String())))
				}
			}
			const mostNamed = 5
			if len(found) > mostNamed {
				found = []cell{words(number(len(found)) + " operations, listed under Not exposed")}
			}
			t.rows = append(t.rows, []cell{r.code(never.Text), orElse(lines(found...), "None that the document lists by this route.")})
		}
	}
	return t
}

func summary(op *openapi.Operation) string {
	const longest = 100
	return plain.Text(cmp.Or(op.Summary(), op.Description()), longest)
}

func (r *Report) resources(g *gateway.Gateway) table {
	t := table{id: "resources", title: "Resources", head: []string{"URI", "Route", "Guards"}}
	for _, resource := range g.Resources {
		var guards []cell
		for _, guard := range lock.Guards(resource.API.Profile, resource.Tool.Tool, r.secrets) {
			guards = append(guards, r.guard(guard))
		}
		t.rows = append(t.rows, []cell{r.code(resource.URI), r.code(resource.Operation.String()), lines(guards...)})
	}
	return t
}

func (r *Report) prompts(g *gateway.Gateway) table {
	t := table{id: "prompts", title: "Prompts", head: []string{"Prompt", "Text"}}
	for _, a := range g.APIs {
		for _, prompt := range a.Profile.Prompts {
			t.rows = append(t.rows, []cell{r.code(prompt.Name), r.text(prompt.Text)})
		}
	}
	return t
}

func (r *Report) notExposed(g *gateway.Gateway) table {
	t := table{id: "unexposed", title: "Not exposed", lead: "The document's operations that no tool or resource offers.",
		head: []string{"Route", "Summary", "Why"}, empty: "Every operation of the document is exposed."}
	exposed := map[*openapi.Operation]bool{}
	for _, tool := range g.Tools {
		exposed[tool.Operation] = true
	}
	for _, resource := range g.Resources {
		exposed[resource.Operation] = true
	}
	for _, a := range g.APIs {
		narrowed := map[*openapi.Operation]bool{}
		for _, tool := range a.Set.Tools {
			narrowed[tool.Operation] = true
		}
		for _, op := range a.Document.Operations {
			why := "no tool"
			switch {
			case exposed[op]:
				continue
			case a.Profile.Forbids(op.Route) != nil:
				why = "never"
			case narrowed[op]:
				why = "left out by --groups or --read-only"
			}
			t.rows = append(t.rows, []cell{r.code(op.String()), r.text(strings.TrimSuffix(summary(op), ".")), words(why)})
		}
	}
	return t
}
