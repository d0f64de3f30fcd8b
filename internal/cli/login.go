package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/toolgate-mcp/toolgate/internal/browser"
	"github.com/toolgate-mcp/toolgate/internal/credential"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/upstream"
)

// loginCommands are those that sign a person in to an API, and out.
func loginCommands(system System) []*cobra.Command {
	return []*cobra.Command{loginCommand(system), logoutCommand(system)}
}

func loginCommand(system System) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "login SOURCE",
		Short: "Sign in to the API, by browser or device code",
		Long: "Sign in to the API of each profile whose api.oauth.grant is authorization_code or device_code. " +
			"The tokens are kept in your state folder, and a running server uses them at once.",
		Example: "  toolgate login toolgate.yaml",
	}
	noBrowser := cmd.Flags().Bool("no-browser", false, "print the address, and do not open it")
	prompt := func(address, code string) {
		message := "To sign in, open this address:\n\n  " + plain.Visible(address) + "\n"
		if code != "" {
			message += "\nand enter this code: " + plain.Visible(code) + "\n"
		}
		_, _ = fmt.Fprintln(system.Err, message)
		if !*noBrowser {
			_ = browser.Open(system.Env, address) // The person can still open it themselves.
		}
	}
	runForLogins(cmd, system, func(ctx context.Context, p *profile.Profile, network *upstream.Network) (string, error) {
		return "Signed in to " + p.Name + ".", credential.Login(ctx, p, network, prompt)
	})
	return cmd
}

func logoutCommand(system System) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "logout SOURCE",
		Short:   "Forget the tokens that login has kept",
		Long:    "Forget the tokens that login has kept, and revoke them if the issuer offers that.",
		Example: "  toolgate logout toolgate.yaml",
	}
	runForLogins(cmd, system, func(ctx context.Context, p *profile.Profile, network *upstream.Network) (string, error) {
		wasSignedIn, err := credential.Logout(ctx, p, network)
		if errors.Is(err, credential.ErrNotRevoked) {
			return fmt.Sprintf("Signed out of %s here, but %v. Withdraw toolgate's access in your account there.",
				p.Name, err), nil
		}
		if !wasSignedIn {
			return "You were not signed in to " + p.Name + ".", err
		}
		return "Signed out of " + p.Name + ".", err
	})
	return cmd
}

// loginAction signs in to one profile's API, or out, and returns what to tell the person.
type loginAction func(context.Context, *profile.Profile, *upstream.Network) (message string, err error)

// runForLogins makes a command take a SOURCE, and act on each of its profiles at which a person signs in.
func runForLogins(cmd *cobra.Command, system System, action loginAction) {
	s := newSource(cmd, system)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config, err := s.load(args, gateway.ForDescribing)
		if err != nil {
			return err
		}
		found := false
		for _, p := range config.Profiles {
			if !p.API.OAuth.IsInteractive() {
				continue
			}
			found = true
			message, err := runForLogin(cmd.Context(), p, action)
			if err != nil {
				return err
			}
			if _, err := fmt.Fprintln(system.Out, plain.Visible(message)); err != nil {
				return err
			}
		}
		if !found {
			return errors.New("no person signs in to this API; that needs api.oauth.grant: authorization_code or device_code")
		}
		return nil
	}
}

func runForLogin(ctx context.Context, p *profile.Profile, action loginAction) (message string, err error) {
	isNeeded := func(setting string) bool {
		return strings.HasPrefix(setting, "api.oauth.") || strings.HasPrefix(setting, "api.tls.")
	}
	if err := p.Unset(isNeeded); err != nil {
		return "", err
	}
	network, err := upstream.NewNetwork(&p.API)
	if err != nil {
		return "", err
	}
	defer network.CloseIdleConnections()
	return action(ctx, p, network)
}
