package check

import (
	"github.com/toolgate-mcp/toolgate/internal/authserver"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
)

// checkLogin finds the faults of server.oauth.login with which a server would not start.
func checkLogin(o *Outcome, g *gateway.Gateway) {
	var config gateway.Config
	for _, api := range g.APIs {
		// A check often runs without the server's variables, and an issuer that awaits one is not missing.
		if api.Profile.Unset(isLoginIssuer) != nil {
			return
		}
		config.Profiles = append(config.Profiles, api.Profile)
	}
	if err := authserver.CheckProfiles(config.Server(), config.Profiles); err != nil {
		o.Findings = append(o.Findings, Stopped(err).Findings...)
	}
}

func isLoginIssuer(setting string) bool { return setting == "server.oauth.login.issuer" }
