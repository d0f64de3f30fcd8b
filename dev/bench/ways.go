package main

import (
	"log/slog"
	"time"

	"github.com/toolgate-mcp/toolgate"
)

// caller makes a call that must succeed, and returns its text.
type caller func(tool string, arguments any) string

// way is one of the ways to call toolgate. It makes a trial of a feature.
type way func(feature) trial

func (b *bench) throughServer(s *server) way {
	return func(f feature) trial {
		return b.repeating(f.name, s, func(c *client) { f.use(c.call) })
	}
}

// throughLibrary measures the library of this checkout, whichever binary -bin names.
func (b *bench) throughLibrary(profile string) way {
	variables := map[string]string{"HOME": b.TempDir(), "BENCH_TOKEN": credential}
	library := must(toolgate.Open(b.Context(), toolgate.Options{
		Profiles: []string{profile},
		Env: func(name string) (string, bool) {
			value, isSet := variables[name]
			return value, isSet
		},
		Log: slog.New(slog.DiscardHandler),
	}))
	b.Cleanup(func() { check(library.Close()) })
	return b.timing(func(tool string, arguments any) string {
		result := must(library.Call(b.Context(), tool, arguments))
		if result.IsError {
			failf("%s returns %.400q", tool, result.Text)
		}
		return result.Text
	})
}

// throughCommand starts a new process for each call.
func (b *bench) throughCommand(profile string) way {
	return b.timing(func(tool string, arguments any) string {
		return b.run(encode(arguments), "call", profile, tool, "-")
	})
}

// timing makes trials that repeat a feature for a while, and count only the time inside its calls.
func (b *bench) timing(call caller) way {
	return func(f feature) trial {
		f.use(call) // The first call warms up.
		return trial{f.name, func() sample {
			var waited time.Duration
			done := 0
			for waited < b.runLength() {
				f.use(func(tool string, arguments any) string {
					began := time.Now()
					text := call(tool, arguments)
					waited += time.Since(began)
					return text
				})
				done++
			}
			return sample{time: waited / time.Duration(done)}
		}}
	}
}
