package profile

// Redact adds to the built-in rules for secrets.
type Redact struct {
	Keys []string `key:"keys" guard:"" doc:"Further keys whose values are removed."`
	Keep []string `key:"keep" doc:"Keys that only look like secrets, or that hold a signed link to show."`
}
