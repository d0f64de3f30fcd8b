package pack

import (
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

func TestAServerWithALoginAsksForNoKeyHeader(t *testing.T) {
	for _, tt := range []struct {
		name, oauth string
		headers     int
	}{
		{"keys alone", "", 1},
		{"a login", ", oauth: {resource: 'https://mcp.example/mcp', login: {keys: true}}", 0},
		{"a login at a variable's URL", ", oauth: {resource: '${PUBLIC_URL}', login: {keys: true}}", 0},
	} {
		r := rig.New(t, " {}", "server: {keys: [{name: team, key: '${KEY}'}]"+tt.oauth+"}")
		p := &packer{server: Server{Profiles: []*profile.Profile{load(t, r.Profile(), profile.Options{})}}}
		if headers := p.remoteHeaders(); len(headers) != tt.headers {
			t.Errorf("%s: got %+v", tt.name, headers)
		}
	}
}
