package gateway

import (
	"fmt"
	"log/slog"
	"slices"
)

// mostFindingsLogged keeps a broken document from flooding the log at every start.
const mostFindingsLogged = 50

// Report logs what was left out, and why.
func (g *Gateway) Report() {
	log := g.services.Log
	for _, a := range g.APIs {
		a.logFindings(log)
		a.logWritesLeftOut(log)
	}
	if g.OffersNothing() {
		log.Warn("there are no tools; check the document's paths and the profile's tools")
	}
}

func (a *API) logFindings(log *slog.Logger) {
	findings := slices.Concat(a.Set.Faults, a.Warnings, a.Document.Unmatched, a.Set.Defects, a.Document.Defects())
	// The profile's own faults come first, and are all logged, however many.
	most := max(mostFindingsLogged, len(a.Set.Faults))
	for i, finding := range findings {
		if i == most {
			break
		}
		log.Warn(finding)
	}
	if len(findings) > mostFindingsLogged {
		log.Warn("toolgate check lists all the findings", "count", len(findings))
	}
}

// logWritesLeftOut tells someone who served a bare document why its writes are missing.
func (a *API) logWritesLeftOut(log *slog.Logger) {
	hasProfile := len(a.Profile.Sources) > 0
	if hasProfile || !a.Profile.Tools[0].Match.ReadsOnly {
		return
	}
	writes := len(a.Document.Operations) - len(a.Set.Tools) - len(a.Set.Defects)
	if writes > 0 {
		log.Info(fmt.Sprintf("%d operations that write were left out; --all or a profile adds them", writes))
	}
}
