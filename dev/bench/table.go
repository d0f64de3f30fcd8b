package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// table starts a Markdown table, whose rows follow.
func table(about string, columns ...any) {
	fmt.Printf("\n%s\n\n", about)
	row(columns...)
	fmt.Println("|---" + strings.Repeat("|--:", len(columns)-1) + "|")
}

func row(cells ...any) {
	for _, cell := range cells {
		if number, ok := cell.(float64); ok {
			cell = figure(number)
		}
		fmt.Printf("| %v ", cell)
	}
	fmt.Println("|")
}

// figure gives three significant digits, or all the whole ones.
func figure(number float64) string {
	if number == math.Trunc(number) {
		return strconv.FormatFloat(number, 'f', 0, 64)
	}
	const significantDigits = 3
	wholeDigits := 1 + int(math.Floor(math.Log10(math.Abs(number))))
	return strconv.FormatFloat(number, 'f', max(0, significantDigits-wholeDigits), 64)
}

func ms(d time.Duration) float64                   { return d.Seconds() * 1000 }
func megabytes[T int | int64](bytes T) float64     { return float64(bytes) / mb }
func ratio[T ~int | ~int64](part, whole T) float64 { return float64(part) / float64(whole) }

func sizeName(bytes int) string {
	if bytes < mb {
		return figure(ratio(bytes, kb)) + " KB"
	}
	return figure(megabytes(bytes)) + " MB"
}

// atMost returns a figure with its target and verdict, and counts the verdict.
func (f *fixtures) atMost(got, limit float64) string {
	return f.judge(got, "at most", limit, got <= limit)
}

func (f *fixtures) atLeast(got, limit float64) string {
	return f.judge(got, "at least", limit, got >= limit)
}

func (f *fixtures) judge(got float64, relation string, limit float64, isMet bool) string {
	verdict := "met"
	if isMet {
		f.met++
	} else {
		verdict = "**MISSED**"
		f.missed++
	}
	return fmt.Sprintf("%s (%s %.4g: %s)", figure(got), relation, limit, verdict)
}

// timings measures trials that have no target.
func (b *bench) timings(about string, trials ...trial) {
	samples := b.medians(trials...)
	table(about, "Operation", "Time, ms", "CPU, ms")
	for i, s := range samples {
		row(trials[i].name, ms(s.time), ms(s.cpu))
	}
}
