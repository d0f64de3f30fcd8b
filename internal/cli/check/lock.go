package check

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/lock"
)

// checkLock finds how the tools differ from the profile's lock file, and with update records them there.
// earlier are the APIs that have been checked before this one.
func (c checker) checkLock(earlier []*gateway.API, update bool) {
	p := c.api.Profile
	if p.Lock == "" {
		return
	}
	sharesItsRecord := func(other *gateway.API) bool {
		return other.Profile.Lock == p.Lock && other.Profile.Name == p.Name
	}
	if slices.ContainsFunc(earlier, sharesItsRecord) {
		c.add(Error, "lock", "", "two profiles named %s share the lock file %s; rename one", p.Name, p.Lock)
		return
	}

	snapshot := lock.Take(p, c.api.Document, c.api.Set)
	var err error
	if update {
		err = c.updateLock(snapshot)
	} else {
		err = c.compareWithLock(snapshot)
	}
	if err != nil {
		c.add(Error, "lock", "", "%v", err)
	}
}

func (c checker) compareWithLock(snapshot *lock.Snapshot) error {
	file, err := lock.Read(c.api.Profile)
	if err != nil {
		return err
	}
	changes, err := file.Compare(snapshot)
	c.addChanges(Error, changes)
	return err
}

func (c checker) updateLock(snapshot *lock.Snapshot) error {
	p := c.api.Profile
	file, err := lock.Read(p)
	if errors.Is(err, fs.ErrNotExist) {
		file = lock.New(p.Lock)
	} else if err != nil {
		return err
	}
	// Comparing fails when the file has no record of this profile yet, which is what an update is for.
	changes, _ := file.Compare(snapshot)
	file.Record(snapshot)
	if err := file.Save(); err != nil {
		c.addChanges(Error, changes)
		return err
	}
	c.addChanges(Accepted, changes)
	if !slices.Contains(c.outcome.Written, string(p.Lock)) {
		c.outcome.Written = append(c.outcome.Written, string(p.Lock))
	}
	return nil
}

func (c checker) addChanges(level Level, changes []lock.Change) {
	for _, change := range changes {
		f := Finding{
			Level:   level,
			Kind:    change.Kind,
			Profile: c.api.Profile.Name,
			Message: change.String(),
			Drift:   true,
		}
		if change.Subject != lock.Never {
			f.Tool = change.Name
		}
		c.outcome.Findings = append(c.outcome.Findings, f)
	}
}
