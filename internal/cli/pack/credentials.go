package pack

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// refuseCredentials reads every value of the profiles, in the cases of a switch that are not taken too.
func (p *packer) refuseCredentials() error {
	var faults []error
	for _, each := range p.Profiles {
		for _, file := range each.Sources {
			if file.IsBuiltIn() {
				continue // it is not copied
			}
			_, err := rewrite(file, func(key string, value *yaml.Node) {
				at := profile.Place{File: string(file), Line: value.Line}
				if name, isDefault := strings.CutSuffix(strings.TrimPrefix(key, "env."), ".default"); isDefault && p.isSecretDefault(each, name, value.Value) {
					faults = append(faults, fmt.Errorf("%s: %s is a secret with a default; remove the default, or say secret: false if it is none", at, name))
				} else if p.judge.IsCredential(key, value.Value) {
					faults = append(faults, fmt.Errorf("%s: %s holds a credential, which a package must not; write ${NAME} in its place", at, key))
				}
			})
			faults = append(faults, err)
		}
	}
	return errors.Join(faults...)
}

func (p *packer) isSecretDefault(in *profile.Profile, name, value string) bool {
	declared, isDeclared := in.Env[name]
	switch {
	case !isDeclared || value == "":
		return false
	case declared.Secret != nil:
		return *declared.Secret
	}
	return p.judge.NamesSecret(name) || slices.ContainsFunc(in.Variables(), func(need profile.Need) bool {
		return need.Name == name && slices.ContainsFunc(need.Settings, func(key string) bool { return p.judge.IsCredential(key, value) })
	})
}

// refuseKnown looks for the values that the profiles' secret variables and files have here.
func (p *packer) refuseKnown(files []File) error {
	for _, f := range files {
		if !f.Executable && p.judge.HoldsKnown(f.Data) {
			return fmt.Errorf("%s would hold the value of a secret variable or file; remove it there, or say secret: false in env if it is none", f.Name)
		}
	}
	return nil
}
