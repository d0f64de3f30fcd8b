package tool

import (
	"errors"
	"fmt"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/route"
)

func (s *selector) addResources() error {
	for i := range s.profile.Resources {
		t, err := s.buildResource(&s.profile.Resources[i])
		if err != nil {
			return err
		}
		s.set.Resources = append(s.set.Resources, t)
	}
	return nil
}

// buildResource returns the tool behind a resource, or nil if it is withheld. An error stops the server.
func (s *selector) buildResource(r *profile.Resource) (*Tool, error) {
	operations := s.operationsOf(&r.Tool)
	if len(operations) == 0 {
		return nil, nil
	}
	op := operations[0]
	if never := s.set.Never.Covering(op.Route); never != nil {
		return nil, r.OnNever(never)
	}
	t := s.candidate(&r.Tool, op)
	g, err := s.build(t)
	if !t.Hints.ReadOnly {
		return nil, fmt.Errorf("%s: a resource only reads, and %s does not; make it a tool", r.At, op)
	}
	if err == nil {
		err = g.fault
	}
	if err == nil {
		err = t.canBeReadAt(r.URI)
	}
	if err != nil {
		s.fault(r.At, "the resource %s is withheld: %v", r.URI, err)
		return nil, nil
	}
	return t, nil
}

// canBeReadAt checks that a URI template gives the tool all that a call needs.
func (t *Tool) canBeReadAt(uri string) error {
	if t.MayAskAPerson() {
		return errors.New("a guard or a budget on its operation may ask a person, which reading a resource cannot; " +
			"make it a tool, or take its operation out of that guard")
	}
	given := route.Variables(uri)
	for _, name := range given {
		if t.Argument(name) == nil {
			return fmt.Errorf("its operation has no argument %q; correct the uri", name)
		}
	}
	for i := range t.Arguments {
		a := &t.Arguments[i]
		if t.IsNeeded(a) && !slices.Contains(given, a.Name) {
			return fmt.Errorf("its operation needs %s; put {%[1]s} in the uri, or fix its value", a.Name)
		}
	}
	return nil
}
