package tool

import "github.com/toolgate-mcp/toolgate/internal/profile"

func (b *binder) addRules(*profile.Tool) {}
func (b *binder) checkFixed()            {}
func (b *binder) applyRules()            {}
