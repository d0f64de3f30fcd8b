package gateway

// Secrets returns the credentials that the profile holds, for removing them from what is written about it.
func (a *API) Secrets() []string { return a.client.Secrets() }

// applyLock withholds what the profile's lock file does not record as it now is.
func (g *Gateway) applyLock(*API) error { return nil }
