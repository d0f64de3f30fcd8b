package access

import (
	"maps"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

func (s *resourceServer) scopeNames() []string { return slices.Sorted(maps.Keys(s.settings.Scopes)) }

// scopesOf returns the server's scopes that a token has, by the first of the claims scope, scp and roles.
//
// Roles count only in a token with no scope, which is an application's own. Beside a scope they are the user's,
// and would give a client more than the user allowed it.
func (s *resourceServer) scopesOf(claims *jsontree.Node) []string {
	var granted []string
	mayBeShort := true
	switch {
	case claims.Get("scope") != nil:
		granted = spaceSeparated(claims.Get("scope"))
		mayBeShort = false
	case claims.Get("scp") != nil:
		granted = spaceSeparated(claims.Get("scp"))
	default:
		granted = claims.Get("roles").Texts()
	}
	var scopes []string
	for _, name := range granted {
		if _, ok := s.settings.Scopes[name]; ok {
			scopes = append(scopes, name)
			continue
		}
		if full, ok := s.qualify(name); ok && mayBeShort {
			scopes = append(scopes, full)
		}
	}
	return scopes
}

func spaceSeparated(claim *jsontree.Node) []string {
	return strings.Fields(strings.Join(claim.Texts(), " "))
}

// qualify returns the one scope that is a URI ending in a short name. Entra is asked for api://APP/x, and writes x.
func (s *resourceServer) qualify(short string) (scope string, ok bool) {
	matches := 0
	for name := range s.settings.Scopes {
		_, path, isURI := strings.Cut(name, "://")
		slash := strings.LastIndexByte(path, '/')
		if isURI && slash >= 0 && path[slash+1:] == short {
			scope = name
			matches++
		}
	}
	return scope, matches == 1
}

// leastScopes returns those of the candidates that allow least. Scopes that only read come before all others.
// Then a scope is left out if it covers another, which leaves several only where each has groups of its own.
func (s *resourceServer) leastScopes(candidates []string) []string {
	rights := s.settings.Scopes
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(name string) bool { return allowsNothing(rights[name]) })
	if slices.ContainsFunc(candidates, func(name string) bool { return rights[name].ReadOnly }) {
		candidates = slices.DeleteFunc(candidates, func(name string) bool { return !rights[name].ReadOnly })
	}
	var least []string
	for _, name := range candidates {
		coversOther := func(other string) bool { return coversGroups(rights[name], rights[other]) }
		if slices.ContainsFunc(least, coversOther) {
			continue
		}
		least = slices.DeleteFunc(least, func(other string) bool { return coversGroups(rights[other], rights[name]) })
		least = append(least, name)
	}
	return least
}

func allowsNothing(r profile.Rights) bool { return r.Groups != nil && len(r.Groups) == 0 }

// coversGroups reports whether wide has every group that narrow has.
func coversGroups(wide, narrow profile.Rights) bool {
	if narrow.Groups == nil {
		return wide.Groups == nil
	}
	for _, group := range narrow.Groups {
		if !Allows(wide, group, true) {
			return false
		}
	}
	return true
}
