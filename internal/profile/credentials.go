package profile

import (
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/credential/detect"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// findCredentialFields adds to the profile's secrets the credentials that stand under names of the API's
// choosing: in fixed values, and in the login request. Only there does a setting's own name not tell.
func (p *Profile) findCredentialFields() {
	for i := range p.Tools {
		p.findFixedCredentials(p.Tools[i].Fixed)
	}
	for i := range p.Resources {
		p.findFixedCredentials(p.Resources[i].Fixed)
	}
	eachString("", p.API.Session.Fields(), func(name string, value *jsontree.Node) {
		isWrittenOut := p.written[value] == ""
		if isWrittenOut && detect.WrittenLoginField(name, value.Text()) {
			p.markCredentialField(value)
		}
		if !isWrittenOut && detect.LoginField(name) {
			p.markCredentialField(value)
		}
	})
}

func (p *Profile) findFixedCredentials(fixed *jsontree.Node) {
	eachString("", fixed, func(name string, value *jsontree.Node) {
		if detect.Field(name, value.Text()) {
			p.markCredentialField(value)
		}
	})
}

// markCredentialField makes credentials of a string's variables and files, or with none of the string itself.
func (p *Profile) markCredentialField(value *jsontree.Node) {
	written := p.written[value]
	if written == "" {
		p.addSecret(value.Text())
		return
	}
	for _, u := range p.eachUse() {
		isVariable := strings.Contains(written, "${"+u.name+"}") || strings.Contains(written, "${"+u.name+":-")
		isFile := u.file != nil && u.file.filled == value.Text()
		if isVariable || isFile {
			p.markSecret(u)
		}
	}
}

// eachString visits the strings in a value, each with the name of the field that holds it.
func eachString(name string, value *jsontree.Node, visit func(name string, value *jsontree.Node)) {
	if value.Kind() == jsontree.String {
		visit(name, value)
	}
	for _, field := range value.Fields() {
		eachString(field.Key, field.Value, visit)
	}
	for _, item := range value.Items() {
		eachString(name, item.Value, visit)
	}
}
