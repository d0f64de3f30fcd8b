package gateway

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/approval"
	"github.com/toolgate-mcp/toolgate/internal/approval/page"
	"github.com/toolgate-mcp/toolgate/internal/audit"
	"github.com/toolgate-mcp/toolgate/internal/browser"
	"github.com/toolgate-mcp/toolgate/internal/confirm"
	"github.com/toolgate-mcp/toolgate/internal/origin"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// Identify tells who sent a request to the approvals page.
type Identify func(*http.Request) (*access.Caller, *access.Denial)

// ApprovalsPage returns the handler of [page.Path]. Only a caller with the right to approve gets in.
func (g *Gateway) ApprovalsPage(identify Identify) page.Handler {
	return page.Handler{
		Queue:   g.approvalQueue(),
		Decided: g.recordDecision,
		Authenticate: func(r *http.Request) (approval.Approver, *page.Denial) {
			caller, denial := identify(r)
			if denial != nil {
				return approval.Approver{}, &page.Denial{Status: denial.Status, Reason: denial.Reason}
			}
			if !caller.Approves {
				const reason = "approving needs a key with approves: true, or an approver's own sign-in on this page"
				return approval.Approver{}, &page.Denial{Status: http.StatusForbidden, Reason: reason}
			}
			name := credentialOf(caller)
			return approval.Approver{Name: name, Credential: name}, nil
		},
	}
}

func (g *Gateway) approvalQueue() *approval.Queue {
	return &approval.Queue{Store: g.services.Stores.State, Server: g.config.Name(), Settings: g.server.Approvals}
}

func (g *Gateway) hasApprovalsSet() bool { return g.server.Approvals.At.File != "" }

// approverKeys returns the keys that may approve. On stdio, one whose variable is not set is left out.
func (g *Gateway) approverKeys() []profile.Key {
	return slices.DeleteFunc(slices.Clone(g.server.Keys), func(key profile.Key) bool { return !key.Approves || key.Key == "" })
}

// approvalAsker returns the way in which a caller's requests reach an approver.
func (g *Gateway) approvalAsker(c *access.Caller) (confirm.Asker, error) {
	// A server that lets anyone in answers only on loopback, so its user is at this machine.
	letsAnyoneIn := len(g.server.Keys) == 0 && g.server.OAuth.Resource == "" && !g.server.AdmitCredential
	isAtThisMachine := !c.Remote || letsAnyoneIn
	hasApprovers := len(g.approverKeys()) > 0 || len(g.server.OAuth.Login.Approvers) > 0
	if !isAtThisMachine && !hasApprovers {
		return nil, errors.New("a person must approve this call, and the server has no approver; " +
			"the operator can give one of server.keys approves: true, or list server.oauth.login.approvers")
	}
	return approval.Asker{Queue: g.approvalQueue(), Messenger: messenger{gateway: g, isLocal: isAtThisMachine}}, nil
}

// messenger tells people of a request: in a browser on this machine, and by the webhook.
type messenger struct {
	gateway *Gateway
	isLocal bool
}

func (m messenger) Announce(item approval.Item, isNew bool) *approval.Undecided {
	g := m.gateway
	undecided := &approval.Undecided{Link: g.publicPageLink()}
	if m.isLocal {
		undecided.Link, undecided.Problem = g.showLocalPage()
	}
	if undecided.Problem != nil {
		g.services.Log.Warn("a request waits for approval, and nobody may know", "error", undecided.Problem)
	}
	if g.config.Waiting != nil {
		g.config.Waiting(undecided.Link)
	}
	if isNew && g.server.Approvals.Notify != "" {
		g.services.notifying.Go(func() {
			if err := g.approvalQueue().Notify(context.Background(), item, undecided.Link); err != nil {
				g.services.Log.Warn("the webhook of server.approvals.notify failed", "error", err)
			}
		})
	}
	return undecided
}

// publicPageLink goes by the settings, never by a request's Host header: an agent could use that
// to send an approver to a page of its own.
func (g *Gateway) publicPageLink() string {
	server := g.server
	if server.Approvals.URL != "" {
		return server.Approvals.URL
	}
	if resource, isSet := origin.Parse(server.OAuth.Resource); isSet {
		return resource.Scheme + "://" + resource.Host + page.Path
	}
	if len(server.Hosts) > 0 {
		return "https://" + server.Hosts[0] + page.Path
	}
	if own := g.services.Origin.Load(); own != nil {
		return *own + page.Path
	}
	return "this server's page " + page.Path
}

func (g *Gateway) showLocalPage() (link string, err error) {
	previous := g.services.localApprovers.Load()
	approvers, err := access.NewAuthenticator(&profile.Server{Keys: g.approverKeys()}, nil, previous)
	if err != nil {
		return "", err
	}
	g.services.localApprovers.Store(approvers)
	handler := g.ApprovalsPage(approvers.Identify)
	return g.services.localPage.Show(handler, func(address string) error { return browser.Open(g.config.env, address) })
}

// recordDecision gives a decision an audit line of its own, since no call may ever come for it.
func (g *Gateway) recordDecision(item approval.Item) {
	log := g.services.Log
	log.Info("a request was decided", "decision", item.State, "by", item.DecidedBy, "caller", item.Caller, "tool", item.Tool)
	if g.services.Audit == nil {
		return
	}
	entry := &audit.Entry{
		Time:      time.Now().UTC(),
		ID:        item.ID,
		Caller:    item.Caller,
		Tool:      item.Tool,
		Outcome:   audit.Rejected,
		Reason:    g.services.Clean(item.Note),
		DecidedBy: item.DecidedBy,
	}
	if item.State == approval.Approved {
		entry.Outcome = audit.Approved
	}
	if err := g.services.Audit.Write(entry, true); err != nil {
		log.Error("the audit log cannot be written", "error", err)
	}
}
