package report

import (
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/credential/detect"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/origin"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// reachTable shows the hosts, credentials, files and callers of a server.
func reachTable(c *cleaner, g *gateway.Gateway) table {
	t := table{
		id:    "reach",
		title: "Reach",
		lead: "Where calls and credentials go, and which files they can touch, " +
			"with the variables as they were set for this report.",
		head: []string{"Subject", "Setting"},
	}
	for _, api := range g.APIs {
		p := api.Profile
		add := func(subject string, setting cell) {
			if len(g.APIs) > 1 {
				subject = p.Name + ": " + subject
			}
			if len(setting) > 0 {
				t.add(c.text(subject), setting)
			}
		}
		add("Document", document(c, api))
		add("API", servers(c, api))
		add("Credentials", credentials(c, &p.API))
		add("Certificate", certificate(c, &p.API.TLS))
		add("Files read", filesRead(c, g, api))
		add("Files written", orElse(c.labelled("Binary replies, in", string(p.Files.DownloadDir)), "None."))
		add("Other hosts", otherHosts(c, &p.Files))
		add("Replies", replies(c, &p.Redact))
		add("Lock", lockFile(c, p))
		add("Instructions", c.text(p.Instructions))
	}
	t.add(words("Own tools"), ownTools(c, g))
	server := serverOf(g)
	t.add(words("Callers"), callers(c, server))
	if server.Approvals.At.File != "" {
		t.add(words("Approvals"), approvals(c, &server.Approvals))
	}
	return t
}

// address returns a URL without the parts that may hold a credential, or a file's name without its folder.
func address[T ~string](place T) string {
	if place == "" {
		return ""
	}
	u, isURL := origin.Parse(string(place))
	if !isURL {
		return filepath.Base(string(place))
	}
	return detect.WithoutPathKeys((&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String())
}

func addresses[T ~string](places []T) []string {
	shown := make([]string, len(places))
	for i, place := range places {
		shown[i] = address(place)
	}
	return shown
}

func document(c *cleaner, api *gateway.API) cell {
	const longestTitle = 200
	settings := &api.Profile.API
	source := address(settings.Spec)
	if source == "" {
		source = settings.SpecPath
	}
	return lines(
		words(plain.Clip(c.clean(api.Document.Title+" "+api.Document.Version), longestTitle)),
		c.labelled("From", source),
		c.labelled("Changed by", addresses(settings.Overlays)...),
	)
}

func servers(c *cleaner, api *gateway.API) cell {
	p := api.Profile
	base := address(p.API.URL)
	var others []string
	if server := api.Document.Server(); base == "" && server.Host != "" {
		base = address(server.String())
		others = serversOfOperations(api)
	}
	shown := lines(
		orElse(c.code(base), "Not set."),
		c.labelled("Some operations name their own server:", others...),
		c.labelled("Credentials may also go to", addresses(p.API.Origins)...),
	)
	if p.UsesVariable("api.url") {
		return lines(shown, c.labelled("Set by", p.Setting("api.url")))
	}
	return shown
}

// serversOfOperations returns the origins that tools have in place of the document's server.
func serversOfOperations(api *gateway.API) []string {
	usual := api.Document.Server().Host
	origins := map[string]bool{}
	for _, t := range api.Set.Tools {
		own := t.Operation.Server()
		if own != nil && own.Host != "" && own.Host != usual {
			origins[own.Scheme+"://"+own.Host] = true
		}
	}
	return slices.Sorted(maps.Keys(origins))
}

func credentials(c *cleaner, api *profile.API) cell {
	return orElse(lines(
		c.labelled("Headers", slices.Sorted(maps.Keys(api.Headers))...),
		c.labelled("Security schemes", slices.Sorted(maps.Keys(api.Credentials))...),
		oauth(c, &api.OAuth),
		c.labelled("A login request to", pathOnly(api.Session.Path)),
		c.labelled("A token from a program that toolgate runs:", program(&api.Command)),
		c.labelled("Each caller's own, from the header", api.CallerCredential.Header),
		c.labelled("The client certificate", address(api.TLS.Cert)),
	), "No header or security scheme is set.")
}

// program returns a command without its arguments, which may hold a credential.
func program(command *profile.Command) string {
	if len(command.Run) == 0 {
		return ""
	}
	return command.Run[0]
}

// pathOnly cuts off a query, which may hold a credential.
func pathOnly(target string) string {
	path, _, _ := strings.Cut(target, "?")
	return path
}

func oauth(c *cleaner, client *profile.OAuthClient) cell {
	if !client.IsSet() {
		return nil
	}
	return slices.Concat(
		words("An OAuth token"),
		c.labelled(" from", address(client.TokenURL), address(client.Issuer)),
		c.labelled(", by the grant", client.Grant),
		c.labelled(", with the scopes", client.Scopes...),
	)
}

func certificate(c *cleaner, tls *profile.ClientTLS) cell {
	return lines(
		c.labelled("Also trusted:", address(tls.CA)),
		c.labelled("Must be for the name", tls.ServerName),
		c.labelled("Pinned to", tls.Pin),
	)
}

func filesRead(c *cleaner, g *gateway.Gateway, api *gateway.API) cell {
	var takers []string
	for _, t := range g.Tools {
		if t.API == api && len(t.Files) > 0 {
			takers = append(takers, t.Name)
		}
	}
	if len(takers) == 0 {
		return words("None: no tool takes a file.")
	}

	files := &api.Profile.Files
	var dirs []string
	for _, dir := range files.Dirs {
		dirs = append(dirs, string(dir))
	}
	allowed := c.labelled("Files of up to "+number(int(files.MaxBytes))+" bytes in", dirs...)
	shown := orElse(allowed, "No folder is allowed, so file arguments take URLs only.")
	if files.RemoteCallers {
		shown = lines(shown, words("Callers over HTTP may use the folders too."))
	}
	return lines(shown, c.labelled("Through", takers...))
}

func otherHosts(c *cleaner, files *profile.Files) cell {
	return lines(
		orElse(c.labelled("Public addresses and", files.AllowIPs...), "Public addresses only."),
		words("A file argument's URL or a read's redirect may lead there, without the credentials."),
	)
}

func replies(c *cleaner, redact *profile.Redact) cell {
	return lines(
		words("Secrets are removed by key, by the document's marks and by value."),
		c.labelled("Also removed:", redact.Keys...),
		c.labelled("Kept although they look secret:", redact.Keep...),
	)
}

func lockFile(c *cleaner, p *profile.Profile) cell {
	recorded := c.labelled("Only what is recorded in", address(p.Lock))
	return orElse(recorded, "None: the tools follow the document when it changes.")
}

// ownTools names the tools that toolgate adds, such as those that run scripts.
func ownTools(c *cleaner, g *gateway.Gateway) cell {
	var names []string
	for _, l := range g.List(access.Local()) {
		if l.Tool == nil {
			names = append(names, l.Name)
		}
	}
	scripts := "No scripts are offered."
	if slices.Contains(names, tool.RunWriteScript) {
		scripts = "A script can call any tool of this report, many times in one call, each time under that tool's guards."
	} else if slices.Contains(names, tool.RunReadScript) {
		scripts = "A script can call only the tools that read, each time under that tool's guards."
	}
	return lines(c.code(names...), words(scripts))
}

// serverOf returns the server's settings: those of the one profile that has any.
func serverOf(g *gateway.Gateway) *profile.Server {
	var config gateway.Config
	for _, api := range g.APIs {
		config.Profiles = append(config.Profiles, api.Profile)
	}
	return config.Server()
}

func callers(c *cleaner, server *profile.Server) cell {
	var shown []cell
	for _, key := range server.Keys {
		line := slices.Concat(c.labelled("The key", key.Name), rightsOf(c, key.Rights))
		if key.Metrics {
			line = append(line, words("; the metrics")...)
		}
		if key.Approves {
			line = append(line, words("; approves other callers' requests")...)
		}
		shown = append(shown, line)
	}
	shown = append(shown, c.labelled("Tokens issued by", address(server.OAuth.Issuer)))
	shown = append(shown, signIns(c, &server.OAuth.Login)...)
	for _, scope := range slices.Sorted(maps.Keys(server.OAuth.Scopes)) {
		shown = append(shown, slices.Concat(c.labelled("The scope", scope), rightsOf(c, server.OAuth.Scopes[scope])))
	}
	if server.AdmitCredential {
		shown = append(shown, words("Anyone who brings a credential of their own, which the API judges."))
	}
	const unnamed = "The profile names none: the client that starts the server, or over HTTP the holder of its key."
	return orElse(lines(shown...), unnamed)
}

// signIns says who can get a token of toolgate's own.
func signIns(c *cleaner, login *profile.Login) []cell {
	var shown []cell
	if login.Keys {
		shown = append(shown, words("A client for which someone has entered one of the keys, with that key's tools."))
	}
	shown = append(shown, c.labelled("People sign in at", address(login.Issuer)))
	if login.Issuer != "" && login.Users == nil {
		shown = append(shown, words("Anyone who signs in there, if every API is called as that person. Otherwise nobody."))
	}
	for _, user := range login.Users {
		shown = append(shown, slices.Concat(people(c, user.People), rightsOf(c, user.Rights)))
	}
	for _, approver := range login.Approvers {
		shown = append(shown, slices.Concat(people(c, approver), words(": approves requests")))
	}
	return shown
}

func people(c *cleaner, picked profile.People) cell {
	switch {
	case picked.Anyone:
		return words("Anyone who signs in there")
	case picked.Subject != "":
		return c.labelled("The subject", picked.Subject)
	}
	return c.labelled("People with the claim", picked.Claim+" = "+strings.Join(picked.Values, " or "))
}

func approvals(c *cleaner, settings *profile.Approvals) cell {
	// The path of a webhook is its key, so only the host is shown.
	webhook := ""
	if u, isURL := origin.Parse(settings.Notify); isURL {
		webhook = u.Host
	}
	return lines(
		words("People decide outside the agent's client. A request stays open for "+plain.Duration(settings.Expire)+"."),
		c.labelled("Each is announced to", webhook),
	)
}

func rightsOf(c *cleaner, rights profile.Rights) cell {
	// A list of no groups allows nothing, while no list at all allows every group.
	if rights.Groups != nil && len(rights.Groups) == 0 {
		return words(": no tool")
	}
	tools := ": any tool"
	if rights.ReadOnly {
		tools += " that only reads"
	}
	return slices.Concat(words(tools), c.labelled(" in", rights.Groups...))
}
