package main

import "slices"

func timeCommands(b *bench) {
	trials := slices.Concat(b.commandTrials("small document", b.ownDocument()), b.commandTrials("GitHub", b.github()))
	b.timings("A command, from spawn to exit.", trials...)
}

func (b *bench) commandTrials(label, document string) []trial {
	// printing is a command whose output must hold a text.
	printing := func(name, want string, args ...string) trial {
		return trial{"`" + name + "`, " + label, func() sample {
			output, spent := b.run(args...)
			wantIn(output, want)
			return spent
		}}
	}
	onDocument := func(args ...string) []string { return slices.Concat(args, b.source(document)) }

	draft := []string{"init", "--all", "--spec", document, "--base-url", b.api.URL, "--out", "-"}
	profile := b.file(label+".profile.yaml", func() []byte {
		output, _ := b.run(draft...)
		return []byte(output)
	})
	issues := b.api.offerIssues(2 * kb)
	call := func() sample {
		var spent sample
		text, sent := b.api.fetch(issues, func(arguments object) string {
			var output string
			output, spent = b.run(onDocument("call", issueTool, string(encode(arguments)))...)
			return output
		})
		wantJSON(text, sent)
		return spent
	}
	return []trial{
		printing("tools", issueTool, onDocument("tools")...),
		printing("init --all", issueTool, draft...),
		printing("check", "Errors: 0.", "check", profile),
		printing("docs", issueTool, "docs", profile),
		printing("tools --json", issueTool, onDocument("tools", "--json")...),
		{"`call`, " + label, call},
	}
}
