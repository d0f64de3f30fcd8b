// Package e2e tests the built binary against real programs, such as Gitea, Kubernetes, nginx, Chromium
// and the official MCP tools. Tests that need one of them carry the build tag e2e.
package e2e
