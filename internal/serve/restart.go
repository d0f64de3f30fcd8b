package serve

import "github.com/toolgate-mcp/toolgate/internal/profile"

// needRestart returns the changed settings that only a start reads.
func needRestart(started, now *profile.Server) []string {
	var changed []string
	for _, setting := range []struct {
		key    string
		isSame bool
	}{
		{"http", started.HTTP == now.HTTP},
		{"store", started.Store == now.Store},
		{"store_ca", started.StoreCA == now.StoreCA},
		{"state_key", started.StateKey == now.StateKey},
		{"audit", started.Audit == now.Audit},
		{"scripts_at_once", started.ScriptsAtOnce == now.ScriptsAtOnce},
		{"held_bytes", started.HeldBytes == now.HeldBytes},
		{"kept_bytes", started.KeptBytes == now.KeptBytes},
		{"kept_for", started.KeptFor == now.KeptFor},
		{"traces", started.Traces == now.Traces},
		{"log_format", started.LogFormat == now.LogFormat},
		{"log_level", started.LogLevel == now.LogLevel},
	} {
		if !setting.isSame {
			changed = append(changed, "server."+setting.key)
		}
	}
	return changed
}
