package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/toolgate-mcp/toolgate/internal/credential"
	"github.com/toolgate-mcp/toolgate/internal/files"
	"github.com/toolgate-mcp/toolgate/internal/gate"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/policy"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/reply"
	"github.com/toolgate-mcp/toolgate/internal/result"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/secrecy"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/upstream"
)

// API is one profile with its document, and the stages that are set up for them.
type API struct {
	Profile  *profile.Profile
	Document *openapi.Document
	// Set holds the tools before groups and --read-only narrow them, and what was withheld.
	Set *tool.Set
	// Warnings are about settings that allow less than they seem to.
	Warnings []string

	// unreviewed are the names of what the lock file withholds.
	unreviewed []string

	client *upstream.Client
	files  *files.Guard
	gate   *gate.Gate
	// redactor knows the server's own credentials, and secrecy adds what each tool's document and profile say.
	redactor  *redact.Redactor
	secrecy   *secrecy.Policy
	reader    *reply.Reader
	presenter result.Presenter
}

// Tool is a tool with the API that serves it.
type Tool struct {
	*tool.Tool
	API *API

	route  string
	shaper *reply.Shaper
	// policy is nil for a tool with no rule, budget or need of a person. lookups are its reads, in order.
	policy  *policy.Policy
	lookups []*Tool
	// isLookup says that the profile, not a model, made up the tool and its arguments.
	isLookup       bool
	outputSchema   func() *schema.Schema
	argumentSchema func() *schema.Schema
}

// newAPI sets up what needs no document. Unless handler is nil, it stands in for the network.
func newAPI(p *profile.Profile, handler http.Handler, tokens *credential.Cache) (*API, error) {
	guard, warnings, err := files.New(filePolicy(p))
	if err != nil {
		return nil, err
	}
	client, err := upstream.NewClient(p, upstream.Options{Handler: handler, Guarded: guard.Transport(), Tokens: tokens})
	if err != nil {
		return nil, err
	}
	return &API{Profile: p, Warnings: append(warnings, p.Warnings...), client: client, files: guard}, nil
}

// load reads the document, selects its tools, and sets up the stages that need them.
func (a *API) load(ctx context.Context, services *Services) error {
	p := a.Profile
	var err error
	a.Document, err = a.client.LoadDocument(ctx)
	if err != nil {
		return a.explainUnavailable(err)
	}
	if err := a.client.Bind(a.Document); err != nil {
		return err
	}
	a.Set, err = tool.Select(p, a.Document)
	if err != nil {
		return err
	}
	if warning := a.addressWarning(); warning != "" {
		a.Warnings = append(a.Warnings, warning)
	}
	a.redactor = redact.New(redact.Rules{Keys: p.Redact.Keys, Keep: p.Redact.Keep, Values: services.knownSecrets()})
	a.secrecy = secrecy.New(p, a.Document)
	a.reader = &reply.Reader{
		Advice:          p.Advice,
		Files:           a.files,
		DownloadSetting: p.Setting("files.download_dir") + " or --download-dir",
		ShowETags:       reply.TakeETags(a.Set.Tools),
	}
	a.presenter = result.Presenter{Budget: p.Limits.ResultChars, Kept: services.kept, Noise: p.Noise}
	return nil
}

// explainUnavailable adds a likely cause to the failure to fetch a document: a variable that
// is not set, which a command that only lists tools has not asked for.
func (a *API) explainUnavailable(err error) error {
	unset := a.Profile.Unset(func(string) bool { return true })
	if unset == nil || !errors.As(err, new(upstream.Unavailable)) {
		return err
	}
	return fmt.Errorf("%w; it may need a credential (%w)", err, unset)
}

// addressWarning returns what the operator should know about where calls go, or "".
func (a *API) addressWarning() string {
	if err := a.client.Unreachable(); err != nil {
		return "no call can be made: " + err.Error()
	}
	return a.client.Note()
}

// newTool compiles what the profile says about a tool.
func (a *API) newTool(t *tool.Tool) (*Tool, error) {
	served := a.newPlainTool(t)
	var err error
	served.shaper, err = reply.NewShaper(t)
	if err != nil {
		return nil, err
	}
	served.policy, err = policy.New(t)
	if err != nil {
		return nil, err
	}
	for _, lookup := range served.policy.Lookups() {
		reader := a.newPlainTool(lookup.Tool)
		reader.isLookup = true
		served.lookups = append(served.lookups, reader)
	}
	return served, nil
}

// newPlainTool returns a tool with no program and no policy, such as a lookup's.
func (a *API) newPlainTool(t *tool.Tool) *Tool {
	return &Tool{
		Tool:           t,
		API:            a,
		route:          t.Operation.String(),
		outputSchema:   sync.OnceValue(func() *schema.Schema { return a.outputSchema(t) }),
		argumentSchema: sync.OnceValue(func() *schema.Schema { return argumentSchema(t) }),
	}
}

// outputSchema returns the schema of a tool's structured result, as its listing has it.
func (a *API) outputSchema(t *tool.Tool) *schema.Schema {
	listed := t.OutputSchema(a.style(fullDetail))
	return schema.Standalone(jsontree.MustParse(string(listed)))
}

// Secrets returns the credentials that the profile holds, for removing them from what is written about it.
func (a *API) Secrets() []string {
	secrets := slices.Clone(a.client.Secrets())
	for _, v := range a.Profile.Variables() {
		if v.Secret && v.Default != "" {
			secrets = append(secrets, v.Default)
		}
	}
	return secrets
}
