package pack

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/cli/setting"
	"github.com/toolgate-mcp/toolgate/internal/credential/detect"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// refuseCredentials reads every value of the profiles, in the cases of a switch that are not taken too.
func (p *packer) refuseCredentials() error {
	var faults []error
	for _, loaded := range p.server.Profiles {
		for _, file := range loaded.Sources {
			if file.IsBuiltIn() {
				continue // It is not copied.
			}
			_, err := rewrite(file, func(s scalar) {
				if err := p.refuseCredential(loaded, s); err != nil {
					place := profile.Place{File: string(file), Line: s.node.Line}
					faults = append(faults, fmt.Errorf("%s: %w", place, err))
				}
			})
			faults = append(faults, err)
		}
	}
	return errors.Join(faults...)
}

func (p *packer) refuseCredential(loaded *profile.Profile, s scalar) error {
	text := s.node.Value
	variable, isDefault := strings.CutSuffix(strings.TrimPrefix(s.key, "env."), ".default")
	if isDefault && p.isSecretDefault(loaded, variable, text) {
		return fmt.Errorf("%s is a secret with a default; remove the default, or say secret: false if it is none", variable)
	}
	isCredential := p.judge.IsCredential(s.key, text)
	if s.key == setting.CommandKey && s.previous != nil {
		isCredential = isCredential || p.judge.IsCredentialOption(s.previous.Value, text)
	}
	if isCredential {
		return fmt.Errorf("%s holds a credential, which a package must not; write ${NAME} in its place", s.key)
	}
	return nil
}

func (p *packer) isSecretDefault(loaded *profile.Profile, variable, value string) bool {
	declared, isDeclared := loaded.Env[variable]
	if !isDeclared || value == "" {
		return false
	}
	if declared.Secret != nil {
		return *declared.Secret
	}
	if detect.Variable(variable, "") {
		return true
	}
	isCredentialThere := func(key string) bool { return p.judge.IsCredential(key, value) }
	for _, need := range loaded.Variables() {
		if need.Name == variable && slices.ContainsFunc(need.Settings, isCredentialThere) {
			return true
		}
	}
	return false
}

// refuseKnown looks for the values that the profiles' secret variables and files have here.
func (p *packer) refuseKnown(files ...File) error {
	for _, f := range files {
		if !f.Executable && p.judge.HoldsKnown(f.Data) {
			return fmt.Errorf("%s would hold the value of a secret variable or file; "+
				"remove it there, or say secret: false in env if it is none", f.Name)
		}
	}
	return nil
}
