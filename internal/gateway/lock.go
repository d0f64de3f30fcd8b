package gateway

import (
	"fmt"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/lock"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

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

// applyLock withholds what the profile's lock file does not record as it now is.
func (g *Gateway) applyLock(a *API) error {
	p, set := a.Profile, a.Set
	if p.Lock == "" || g.config.IgnoreLock {
		return nil
	}
	file, err := lock.Read(p)
	if err != nil {
		return err
	}
	changes, err := file.Compare(lock.Take(p, a.Document, set))
	if err != nil {
		return err
	}
	withheld := map[*tool.Tool]bool{}
	var others []string
	for _, change := range changes {
		if change.Unreviewed == nil {
			others = append(others, "since the lock file was written, "+change.String())
		} else if !withheld[change.Unreviewed] {
			withheld[change.Unreviewed] = true
			set.Defects = append(set.Defects, change.String()+"; it is withheld until it is reviewed")
		}
	}
	if len(withheld) > 0 {
		a.Warnings = append(a.Warnings, fmt.Sprintf("the lock file withholds what is new or changed (%d in all); toolgate check names each change, and with --update accepts them", len(withheld)))
	}
	a.Warnings = append(a.Warnings, others...)
	set.Tools = slices.DeleteFunc(set.Tools, func(t *tool.Tool) bool { return withheld[t] })
	for i, t := range set.Resources {
		if withheld[t] {
			set.Resources[i] = nil
		}
	}
	return nil
}
