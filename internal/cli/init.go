package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/toolgate-mcp/toolgate/internal/cli/draft"
	"github.com/toolgate-mcp/toolgate/internal/cli/setting"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/plain"
)

// standardStream is the file name that stands for standard input or output.
const standardStream = "-"

// initFlags are the flags of toolgate init.
type initFlags struct {
	source    *source
	selection draft.Selection
	all       bool
	out       string
}

func initCommand(system System) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init --spec FILE|URL",
		Short: "Draft a profile from an OpenAPI document",
		Long: `Draft a commented profile that works as it is. Reads are listed, writes are there to switch on,
credentials come from the document's security schemes, and likely gates are suggested for never and omit.
Reads that may give secrets or reach into another system stay off.

Of a large API, the draft has the main resources. --search, --tag and --all choose others.

No file is overwritten. A credential in --header, --set or a URL is not copied: a variable takes its place.`,
		Example: `  toolgate init --spec openapi.yaml
  toolgate init --spec https://git.example.com/swagger.v1.json --tag issue --out issues.yaml
  toolgate init --spec openapi.yaml --base-url http://localhost:3000 --search 'list invoices' --search 'refund a payment'
  toolgate init --spec https://cluster/openapi/v2 --set api.tls.ca=ca.crt --header 'Authorization: Bearer ${TOKEN}'`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("init takes no profile; give the OpenAPI document as --spec, and the file to write as --out")
			}
			return nil
		},
	}
	s := &source{system: system, all: true}
	f := &initFlags{source: s}
	flags := cmd.Flags()
	flags.SortFlags = false
	s.setting(cmd, "spec", "FILE|URL", "api.spec", "the OpenAPI document")
	s.addAPIFlags(cmd)
	s.flag(cmd, "set", "KEY=VALUE", "a key of api or limits, such as api.tls.ca=ca.crt; can be repeated", s.addSetting)
	flags.StringArrayVar(&f.selection.Tags, "tag", nil, "only the operations with this `TAG`; can be repeated")
	flags.StringArrayVar(&f.selection.Phrases, "search", nil,
		"only the operations that best fit this `PHRASE`; can be repeated")
	flags.IntVar(&f.selection.Limit, "limit", 15, "how many operations each --search gives")
	flags.BoolVar(&f.all, "all", false, "list every operation, however many there are; writes stay off")
	flags.StringVar(&f.out, "out", "toolgate.yaml", "the `FILE` to write, or - for standard output")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return f.run(cmd.Context()) }
	return cmd
}

func (f *initFlags) run(ctx context.Context) error {
	if err := f.check(); err != nil {
		return err
	}
	g, release, err := f.source.open(ctx, nil, gateway.ForListing)
	if err != nil {
		return err
	}
	defer release()
	tools, err := f.selection.Tools(g)
	if err != nil {
		return err
	}
	if len(tools) == 0 {
		g.Report()
		return errors.New("the document has no operation that can be a tool; check that it has paths. " +
			"If a server shows them only to a caller with credentials, give it as --base-url, with --header")
	}

	api := g.APIs[0]
	d := draft.New(api.Document, tools, draft.Options{
		Settings: f.settings(),
		Complete: f.all || f.selection.Narrows(),
	})
	out := f.source.system.Out
	if f.out == standardStream {
		_, err := out.Write(d.Text)
		return err
	}
	if err := createFile(f.out, d.Text); err != nil {
		return err
	}
	printDraft(out, f.out, d, api)
	return nil
}

// check refuses what it can before the document is fetched.
func (f *initFlags) check() error {
	if !f.source.has("api.spec=") {
		return errors.New("init needs the API's OpenAPI document; give it as --spec FILE or --spec URL")
	}
	for _, assignment := range f.source.settings {
		if !strings.HasPrefix(assignment, "api.") && !strings.HasPrefix(assignment, "limits.") {
			return errors.New("init's --set takes keys of api and limits only; write any other into the draft")
		}
	}
	if f.out == standardStream {
		return nil
	}
	if _, err := os.Lstat(f.out); err == nil {
		return alreadyExists(f.out)
	}
	return nil
}

// settings returns the settings as they were typed, with each file named as the draft will find it.
func (f *initFlags) settings() []draft.Setting {
	var settings []draft.Setting
	for _, assignment := range f.source.settings {
		key, value, _ := strings.Cut(assignment, "=")
		if setting.KindOf(key).IsPath() && setting.IsRelative(value) {
			value = relativeTo(filepath.Dir(f.out), value)
		}
		settings = append(settings, draft.Setting{Key: key, Value: value})
	}
	return settings
}

// relativeTo returns the name by which a profile in a folder finds a file of the working folder.
func relativeTo(folder, name string) string {
	from, _ := filepath.Abs(folder) // fails only with no working folder
	to, _ := filepath.Abs(name)
	relative, err := filepath.Rel(from, to)
	if err != nil {
		return to
	}
	return filepath.ToSlash(relative)
}

func alreadyExists(name string) error {
	return fmt.Errorf("%s already exists, and init overwrites nothing; "+
		"give another --out, or --out - to print the draft", name)
}

// createFile writes a new file. It leaves no part of one behind, and never replaces one.
func createFile(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return fmt.Errorf("%w; give another --out", err)
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return alreadyExists(name)
	}
	if err != nil {
		return fmt.Errorf("%w; give another --out", err)
	}
	_, writeErr := file.Write(data)
	if err := errors.Join(writeErr, file.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}

// printDraft tells the person what was written, and what to do next.
func printDraft(out io.Writer, name string, d *draft.Draft, api *gateway.API) {
	fmt.Fprintf(out, "Wrote %s. Reads on: %d. Writes to switch on: %d. Never routes: %d.\n",
		name, d.Reads, d.Writes, d.Never)
	if d.HeldReads > 0 {
		fmt.Fprintf(out, "Reads left off, each with its reason: %d.\n", d.HeldReads)
	}
	if d.Reads == 0 {
		fmt.Fprintln(out, "No tool is on yet. Switch on those that an agent needs.")
	}
	if d.LeftOut > 0 {
		fmt.Fprintf(out, "Operations left out to keep it short: %d. --search, --tag or --all drafts them.\n", d.LeftOut)
	}
	if defects := len(api.Set.Defects); defects > 0 {
		fmt.Fprintf(out, "Operations left out for defects of the document: %d. "+
			"toolgate check --spec with --all names them.\n", defects)
	}
	if d.Reads >= gateway.MostListed {
		fmt.Fprintln(out, "So many tools are offered through search. --tag or --search drafts a shorter list.")
	}

	fmt.Fprintf(out, "Calls go to %s.\n", plain.Line(d.URL))
	if d.Login.Place != "" {
		fmt.Fprintf(out, "It signs in at %s.\n", plain.Line(d.Login.Place))
	}
	for _, v := range d.Variables {
		verb := "Set"
		if v.Optional {
			verb = "If the API asks for it, set"
		}
		fmt.Fprintf(out, "%s %s: %s.\n", verb, v.Name, plain.Line(v.Description))
	}
	if d.Login.NeedsPerson {
		fmt.Fprintf(out, "Sign in once with toolgate login %s\n", name)
	}
	// Without --base-url the warnings are about the document's server, which the draft has dealt with.
	if api.Profile.API.URL != "" {
		for _, warning := range api.Warnings {
			fmt.Fprintf(out, "Note: %s.\n", plain.Line(warning))
		}
	}
	fmt.Fprintf(out, "Next: edit it, then run toolgate check %s\n", name)
}
