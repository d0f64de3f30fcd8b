//go:build e2e

package e2e

import (
	"os"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/testkit/gitea"
)

func TestMain(m *testing.M) { os.Exit(gitea.Share(m)) }
