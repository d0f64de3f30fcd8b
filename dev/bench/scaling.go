package main

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// tenfold is one kind of input, at a base size and at ten times that.
type tenfold struct {
	base  int
	trial func(size int) trial
}

func (b *bench) compareTenfold(about string, inputs ...tenfold) {
	var trials []trial
	for _, input := range inputs {
		trials = append(trials, input.trial(input.base), input.trial(10*input.base))
	}
	samples := b.medians(trials...)
	table(about+" Each run has a new process, and memory is the whole of it.", "Input", "Time, ms", "CPU, ms", "Peak, MB", "Times the time", "Times the memory")
	for i, s := range samples {
		slower, larger := "", ""
		if i%2 == 1 {
			slower, larger = b.atMost(ratio(s.time, samples[i-1].time), 12), b.atMost(ratio(s.peak, samples[i-1].peak), 12)
		}
		row(trials[i].name, ms(s.time), ms(s.cpu), megabytes(s.peak), slower, larger)
	}
}

func scaleDocuments(b *bench) {
	starting := func(format, document string, count int) trial {
		return b.starting(b.listing(document).named(fmt.Sprintf("%s, %d operations, %s", format, count, sizeName(sizeOf(document)))), count)
	}
	b.compareTenfold("From spawn to the whole tool list, on generated documents.",
		tenfold{2000, func(count int) trial { return starting("JSON", b.generated(count), count) }},
		tenfold{1000, func(count int) trial { return starting("YAML", b.asYAML(b.generated(count)), count) }})
}

// sending is the operation of one call whose arguments must arrive byte for byte.
func sending(body []byte) func(*client) {
	want := must(digest(bytes.NewReader(body)))
	return func(c *client) { wantIn(c.call("send_records", json.RawMessage(body)), want) }
}

func scaleCalls(b *bench) {
	small := b.getting(b.api.offerIssues(2 * kb))
	once := func(name string, operation func(*client)) trial {
		return trial{name, func() sample {
			s := b.onStdio(b.toolgate(b.ownDocument()))
			defer s.stop()
			small(s.client)
			return s.cost(func() { operation(s.client) })
		}}
	}
	b.compareTenfold("One call on stdio.",
		tenfold{3 * mb, func(size int) trial { return once("Reply, "+sizeName(size), b.getting(b.api.offerIssues(size))) }},
		tenfold{400 * kb, func(size int) trial { return once("Arguments, "+sizeName(size), sending(records(size))) }})
}
