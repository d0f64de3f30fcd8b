package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/toolgate-mcp/toolgate/internal/cli/draft"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// narrowing chooses the operations of a draft.
type narrowing struct {
	tags, phrases []string
	limit         int
}

func initCommand(system System) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init --spec FILE|URL",
		Short: "Draft a profile from an OpenAPI document",
		Long: `Draft a commented profile that works as it is. Reads are listed, writes are there to switch on,
credentials come from the document's security schemes, and likely gates are suggested for never and omit.

No file is overwritten. A credential in --header or in a URL is not copied: a variable takes its place.`,
		Example: `  toolgate init --spec openapi.yaml
  toolgate init --spec https://git.example.com/swagger.v1.json --tag issue --out issues.yaml
  toolgate init --spec openapi.yaml --base-url http://localhost:3000 --search 'list invoices' --search 'refund a payment'`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("init takes no profile; give the OpenAPI document as --spec, and the file to write as --out")
			}
			return nil
		},
	}
	s, flags := &source{system: system, all: true}, cmd.Flags()
	flags.SortFlags = false
	s.setting(cmd, "spec", "FILE|URL", "api.spec", "the OpenAPI document")
	s.setting(cmd, "base-url", "URL", "api.url", "where the API is; it replaces the document's server, path included")
	s.setting(cmd, "header", "'Name: ${VAR}'", "api.headers", "a header for every call; can be repeated")
	s.setting(cmd, "overlay", "FILE", "api.overlays", "an OpenAPI Overlay that repairs the document; can be repeated")
	var n narrowing
	flags.StringArrayVar(&n.tags, "tag", nil, "only the operations with this `TAG`; can be repeated")
	flags.StringArrayVar(&n.phrases, "search", nil, "only the operations that best fit this `PHRASE`; can be repeated")
	flags.IntVar(&n.limit, "limit", 15, "how many operations each --search gives")
	out := flags.String("out", "toolgate.yaml", "the `FILE` to write, or - for standard output")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !s.has("api.spec=") {
			return errors.New("init needs the API's OpenAPI document; give it as --spec FILE or --spec URL")
		} else if _, err := os.Lstat(*out); err == nil && *out != "-" {
			return alreadyThere(*out)
		}
		g, release, err := s.open(cmd.Context(), nil, gateway.ForListing)
		if err != nil {
			return err
		}
		defer release()
		tools, err := n.choose(g)
		if err != nil {
			return err
		}
		d := draft.New(g.APIs[0].Document, tools, s.asTyped(filepath.Dir(*out)))
		if *out == "-" {
			_, err = system.Out.Write(d.Text)
			return err
		} else if err := create(*out, d.Text); err != nil {
			return err
		}
		tellDraft(system, *out, d, g.APIs[0])
		return nil
	}
	return cmd
}

func (n narrowing) choose(g *gateway.Gateway) ([]*tool.Tool, error) {
	known := map[string]bool{}
	for _, t := range g.Tools {
		for _, tag := range t.Operation.Tags {
			known[tag] = true
		}
	}
	tags := slices.Sorted(maps.Keys(known))
	for _, tag := range n.tags {
		if !(&profile.Match{Tags: []string{tag}}).Selects("", tags, profile.Route{}.Route) {
			const longest = 600
			return nil, fmt.Errorf("no operation has the tag %q%s", tag, cmp.Or(words.Suggest(tag, tags),
				"; the tags are: "+cmp.Or(plain.Clip(plain.Line(strings.Join(tags, ", ")), longest), "none, so use --search")))
		}
	}
	match := profile.Match{Tags: n.tags}
	isTagged := func(t *gateway.Tool) bool { return match.Selects("", t.Operation.Tags, t.Operation.Route) }
	found := map[*gateway.Tool]bool{}
	for _, phrase := range n.phrases {
		hits := g.Search(phrase, max(n.limit, 1), isTagged)
		if len(hits) == 0 {
			return nil, fmt.Errorf("no operation fits %q; try other words, or --tag", phrase)
		}
		for _, t := range hits {
			found[t] = true
		}
	}
	var tools []*tool.Tool
	for _, t := range g.Tools {
		if found[t] || n.phrases == nil && isTagged(t) {
			tools = append(tools, t.Tool)
		}
	}
	if tools == nil {
		g.Report()
		return nil, errors.New("the document has no operation that can be a tool; check that it has paths")
	}
	return tools, nil
}

// asTyped returns the flags for a profile in a folder.
func (s *source) asTyped(folder string) (options draft.Options) {
	for _, setting := range s.settings {
		switch key, text, _ := strings.Cut(setting, "="); key {
		case "api.spec":
			options.Spec = relativeTo(folder, text)
		case "api.url":
			options.URL = strings.TrimSpace(text)
		case "api.overlays":
			options.Overlays = append(options.Overlays, relativeTo(folder, text))
		default:
			options.Headers = append(options.Headers, draft.Header{Name: strings.TrimPrefix(key, "api.headers."), Value: text})
		}
	}
	return options
}

// relativeTo returns the name by which a profile in a folder finds a file of the working one.
func relativeTo(folder, name string) string {
	if profile.Path(name).IsURL() || filepath.IsAbs(name) || strings.HasPrefix(name, "~") || strings.Contains(name, "${") {
		return name
	}
	from, _ := filepath.Abs(folder) // fails only with no working folder
	to, _ := filepath.Abs(name)
	if relative, err := filepath.Rel(from, to); err == nil {
		return filepath.ToSlash(relative)
	}
	return to
}

func alreadyThere(name string) error {
	return fmt.Errorf("%s already exists, and init overwrites nothing; give another --out, or --out - to print the draft", name)
}

func create(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return fmt.Errorf("%w; give another --out", err)
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return alreadyThere(name)
	} else if err != nil {
		return fmt.Errorf("%w; give another --out", err)
	}
	_, err = file.Write(data)
	if err = cmp.Or(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}

func tellDraft(system System, name string, d *draft.Draft, api *gateway.API) {
	fmt.Fprintf(system.Out, "Wrote %s. Reads on: %d. Writes to switch on: %d. Never routes: %d.\nCalls go to %s.\n", name, d.Reads, d.Writes, d.Never, plain.Line(d.URL))
	for _, v := range d.Variables {
		verb := "Set"
		if v.Optional {
			verb = "If the API asks for it, set"
		}
		fmt.Fprintf(system.Out, "%s %s: %s.\n", verb, v.Name, plain.Line(v.Description))
	}
	if api.Profile.API.URL != "" {
		for _, warning := range api.Warnings {
			fmt.Fprintf(system.Out, "Note: %s.\n", plain.Line(warning))
		}
	}
	if defects := len(api.Set.Defects); defects > 0 {
		fmt.Fprintf(system.Out, "Operations left out for defects of the document: %d. toolgate check --spec with --all names them.\n", defects)
	}
	if d.Reads >= gateway.MostListed {
		fmt.Fprintln(system.Out, "So many tools are offered through search. --tag or --search drafts a shorter list.")
	}
	fmt.Fprintf(system.Out, "Next: edit it, then run toolgate check %s\n", name)
}
