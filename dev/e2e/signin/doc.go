// Package signin tests server.oauth.login with real clients, and with Gitea as the provider and the API.
// It needs Linux, and the build tag e2e.
package signin
