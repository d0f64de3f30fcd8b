package tool

import "github.com/toolgate-mcp/toolgate/internal/profile"

func (b *binder) bindWithoutGuards() {
	b.bind([]*profile.Tool{})
	for i := range b.Arguments {
		b.Arguments[i].RequiredInDocument = b.Arguments[i].RequiredInDocument || b.Arguments[i].Required
	}
}
func (b *binder) addRules(*profile.Tool) {}
func (b *binder) checkFixed()            {}
func (b *binder) applyRules()            {}
