//go:build e2e

package e2e

import (
	"os"
	"testing"

	"github.com/toolgate-mcp/toolgate/dev/services/gitea"
)

func TestMain(m *testing.M) { os.Exit(gitea.Share(m)) }
