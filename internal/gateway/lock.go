package gateway

import (
	"fmt"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/lock"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// applyLock withholds what the profile's lock file does not record as it now is.
func (g *Gateway) applyLock(a *API) error {
	if a.Profile.Lock == "" || g.config.IgnoreLock {
		return nil
	}
	file, err := lock.Read(a.Profile)
	if err != nil {
		return err
	}
	changes, err := file.Compare(lock.Take(a.Profile, a.Document, a.Set))
	if err != nil {
		return err
	}
	withheld := map[*tool.Tool]bool{}
	var harmless []string
	for _, change := range changes {
		if change.Unreviewed == nil {
			harmless = append(harmless, "since the lock file was written, "+change.String())
			continue
		}
		if !withheld[change.Unreviewed] {
			withheld[change.Unreviewed] = true
			a.unreviewed = append(a.unreviewed, change.Name)
			a.Set.Defects = append(a.Set.Defects, change.String()+"; it is withheld until it is reviewed")
		}
	}
	a.withhold(withheld)
	a.Warnings = append(a.Warnings, harmless...)
	return nil
}

// IsUnreviewed reports whether a lock file withholds the tool of this name.
func (g *Gateway) IsUnreviewed(name string) bool {
	return slices.ContainsFunc(g.APIs, func(a *API) bool { return slices.Contains(a.unreviewed, name) })
}

func (a *API) withhold(withheld map[*tool.Tool]bool) {
	if len(withheld) == 0 {
		return
	}
	a.Warnings = append(a.Warnings, fmt.Sprintf("the lock file withholds what is new or changed (%d in all); "+
		"toolgate check names each change, and with --update accepts them", len(withheld)))
	a.Set.Tools = slices.DeleteFunc(a.Set.Tools, func(t *tool.Tool) bool { return withheld[t] })
	// Resources keep their places, which match the profile's entries.
	for i, t := range a.Set.Resources {
		if withheld[t] {
			a.Set.Resources[i] = nil
		}
	}
}
