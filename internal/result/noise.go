package result

import (
	"bytes"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/memory"
	"github.com/toolgate-mcp/toolgate/internal/reply"
)

// unnamed returns the noisy keys that a reading does not ask for by name.
func unnamed(noise []string, r Reading) []string {
	return slices.DeleteFunc(slices.Clone(noise), func(key string) bool {
		namesKey := func(name string) bool { return slices.Contains(field.Split(name), key) }
		return strings.Contains(r.Path, key) || slices.ContainsFunc(r.Fields, namesKey)
	})
}

// dropNoise leaves out the fields with these keys, at every depth, and names those that it found.
func (v *view) dropNoise(noise []string, lease *memory.Lease) {
	isPresent := func(key string) bool { return bytes.Contains(v.content.data, []byte(key+`":`)) }
	if !v.content.isJSON || !slices.ContainsFunc(noise, isPresent) {
		return
	}
	tree, err := reply.Open(v.content.data, lease)
	if err != nil {
		return // the noise stays, which loses nothing
	}
	dropped := map[string]bool{}
	deleteKeys(tree, noise, dropped)
	if len(dropped) == 0 {
		return
	}
	v.become(tree)
	v.hidesUnasked = true
	found := slices.DeleteFunc(slices.Clone(noise), func(key string) bool { return !dropped[key] })
	v.notes = append(v.notes, "Left out unless asked for: "+strings.Join(found, ", ")+".")
}

func deleteKeys(n *jsontree.Node, keys []string, dropped map[string]bool) {
	mentions := func(key string) bool { return strings.Contains(n.Source(), key) }
	if !n.IsContainer() || !slices.ContainsFunc(keys, mentions) {
		return
	}
	if n.Kind() == jsontree.Object {
		n.DeleteFunc(func(m jsontree.Member) bool {
			if !slices.Contains(keys, m.Key) {
				return false
			}
			dropped[m.Key] = true
			return true
		})
	}
	for _, m := range n.Members() {
		deleteKeys(m.Value, keys, dropped)
	}
}
