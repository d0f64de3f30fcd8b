// Package clients runs real MCP clients against toolgate, with a scripted stand-in for the model.
//
// A test that calls [Isolate] runs in a network namespace that has only loopback, and each client gets a new
// home folder and a dummy key, so nothing reaches a vendor. It needs Linux, and the build tag e2e.
package clients
