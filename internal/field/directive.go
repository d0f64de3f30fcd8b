package field

import "strings"

// IsDirective reports whether a key of a body is no field, but tells the API to drop or set
// fields by other means, as Kubernetes' $patch and MongoDB's $unset do.
func IsDirective(key string, isInPatch bool) bool {
	name, hasDollar := strings.CutPrefix(key, "$")
	if !hasDollar {
		return false
	}
	name, _, _ = strings.Cut(strings.ToLower(name), "/")
	switch name {
	case "schema", "type", "id", "comment": // These only say what the object is.
		return false
	case "patch", "retainkeys", "setelementorder", "deletefromprimitivelist", "replace", "delete", "merge",
		"set", "setoninsert", "unset", "rename", "inc", "mul", "min", "max", "bit", "currentdate",
		"push", "addtoset", "pop", "pull", "pullall":
		return true
	}
	// Outside a patch, other such keys are mostly data, as the properties of an analytics event are.
	return isInPatch
}
