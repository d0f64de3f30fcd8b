package main

func timeCommands(b *bench) {
	r := b.api.offerIssues(2 * kb)
	var trials []trial
	for _, d := range [][2]string{{"small document", b.ownDocument()}, {"GitHub", b.github()}} {
		size, document := d[0], d[1]
		// printing is a command whose output must hold a text.
		printing := func(name, want string, args ...string) trial {
			return trial{"`" + name + "`, " + size, func() sample {
				output, spent := b.run(args...)
				wantIn(output, want)
				return spent
			}}
		}
		source := b.source(document)
		draft := []string{"init", "--spec", document, "--base-url", b.api.URL, "--out", "-"}
		profile := b.file(size+".profile.yaml", func() []byte {
			output, _ := b.run(draft...)
			return []byte(output)
		})
		trials = append(trials,
			printing("tools", issueTool, append([]string{"tools"}, source...)...),
			printing("init", issueTool, draft...),
			printing("check", "Errors: 0.", "check", profile),
			printing("docs", issueTool, "docs", profile),
			printing("tools --json", issueTool, append([]string{"tools", "--json"}, source...)...),
			trial{"`call`, " + size, func() (spent sample) {
				wantJSON(b.api.fetch(r, func(arguments object) (output string) {
					output, spent = b.run(append([]string{"call", issueTool, string(encode(arguments))}, source...)...)
					return output
				}))
				return spent
			}})
	}
	b.timings("A command, from spawn to exit.", trials...)
}
