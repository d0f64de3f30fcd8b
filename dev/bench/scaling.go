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
	table(about+" Each run has a new process, and memory is the whole of it.",
		"Input", "Time, ms", "CPU, ms", "Peak, MB", "Times the time", "Times the memory")
	const mostGrowth = 12
	for i := 0; i < len(samples); i += 2 {
		base := samples[i]
		large := samples[i+1]
		row(trials[i].name, ms(base.time), ms(base.cpu), megabytes(base.peak), "", "")
		row(trials[i+1].name, ms(large.time), ms(large.cpu), megabytes(large.peak),
			b.atMost(ratio(large.time, base.time), mostGrowth),
			b.atMost(ratio(large.peak, base.peak), mostGrowth))
	}
}

func scaleDocuments(b *bench) {
	starting := func(format, document string, count int) trial {
		name := fmt.Sprintf("%s, %d operations, %s", format, count, sizeName(sizeOf(document)))
		return b.starting(b.listing(document).named(name), count)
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
	receiving := func(size int) trial { return once("Reply, "+sizeName(size), b.getting(b.api.offerIssues(size))) }
	giving := func(size int) trial { return once("Arguments, "+sizeName(size), sending(records(size))) }
	b.compareTenfold("One call on stdio.", tenfold{3 * mb, receiving}, tenfold{400 * kb, giving})
}
