package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/toolgate-mcp/toolgate/internal/files"
	"github.com/toolgate-mcp/toolgate/internal/gate"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/result"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/upstream"
	"github.com/toolgate-mcp/toolgate/internal/version"
)

// API is one profile with its document.
type API struct {
	Profile  *profile.Profile
	Document *openapi.Document
	// Set holds the tools before groups and --read-only narrow them, and what was withheld.
	Set *tool.Set
	// Warnings are about settings that allow less than they seem to.
	Warnings []string

	client   *upstream.Client
	files    *files.Guard
	gate     *gate.Gate
	redactor *redact.Redactor
	renderer *result.Renderer
}

// Tool is a tool with the API that serves it.
type Tool struct {
	*tool.Tool
	API *API

	route          string
	shaper         *result.Shaper
	argumentSchema func() *schema.Schema
}

func newAPI(p *profile.Profile, handler http.Handler) (*API, error) {
	dirs := make([]string, len(p.Files.Dirs))
	for i, dir := range p.Files.Dirs {
		dirs[i] = string(dir)
	}
	guard, warnings, err := files.New(files.Policy{
		Dirs: dirs, AllowIPs: p.Files.AllowIPs, DownloadDir: string(p.Files.DownloadDir), MaxBytes: p.Files.MaxBytes,
		Timeout: p.Files.Timeout, MaxRedirects: p.Limits.Redirects, UserAgent: "toolgate/" + version.String(),
		DirsSetting: p.Setting("files.dirs") + " or --allow-dir", IPsSetting: p.Setting("files.allow_ips"), MaxBytesSetting: p.Setting("files.max_bytes"),
		TimeoutSetting: p.Setting("files.timeout"), DownloadSetting: p.Setting("files.download_dir"),
	})
	if err != nil {
		return nil, err
	}
	a := &API{Profile: p, files: guard, Warnings: append(warnings, p.Warnings...)}
	a.client, err = upstream.New(p, handler, guard.Transport())
	return a, err
}

func (a *API) load(ctx context.Context, kept *result.Kept, secrets []string) error {
	p := a.Profile
	var err error
	if a.Document, err = a.client.LoadDocument(ctx); err != nil {
		if unset := p.Unset(func(string) bool { return true }); unset != nil && errors.As(err, new(upstream.Unavailable)) {
			return fmt.Errorf("%w; it may need a credential (%w)", err, unset)
		}
		return err
	}
	if err = a.client.Bind(a.Document); err != nil {
		return err
	}
	if a.Set, err = tool.Select(p, a.Document); err != nil {
		return err
	}
	if err := a.client.Unreachable(); err != nil {
		a.Warnings = append(a.Warnings, "no call can be made: "+err.Error())
	} else if note := a.client.Note(); note != "" {
		a.Warnings = append(a.Warnings, note)
	}
	a.redactor = redact.New(redact.Rules{Keys: p.Redact.Keys, Keep: p.Redact.Keep, Values: secrets})
	a.renderer = &result.Renderer{Budget: p.Limits.ResultChars, Advice: p.Advice, Files: a.files, Kept: kept,
		DownloadSetting: p.Setting("files.download_dir") + " or --download-dir", TakesETags: result.TakeETags(a.Set.Tools)}
	return nil
}

func (a *API) serve(t *tool.Tool) (*Tool, error) {
	shaper, err := result.NewShaper(t, a.style(full))
	return &Tool{Tool: t, API: a, route: t.Operation.String(), shaper: shaper,
		argumentSchema: sync.OnceValue(func() *schema.Schema { return argumentSchema(t) })}, err
}

// detail is how much of the document's words a tool is shown with.
type detail struct{ description, argument, schemaBudgets int }

var (
	// brief is for lists longer than clients are built for.
	brief = detail{description: 260, argument: 130, schemaBudgets: 1}
	full  = detail{description: tool.LongestDescription, argument: 400, schemaBudgets: 1}
	// whole is for describe_tool.
	whole = detail{description: 4000, argument: 1000, schemaBudgets: 4}
)

func (a *API) style(d detail) schema.Style {
	return schema.Style{Budget: a.Profile.Limits.SchemaBytes * d.schemaBudgets, Description: d.argument, Gemini: a.Profile.Dialect == "gemini"}
}
