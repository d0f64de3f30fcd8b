package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// table starts a Markdown table, whose rows follow.
func table(columns ...any) {
	fmt.Println()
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

// target judges a figure. The verdicts are printed last, apart from the tables, which go into a page as they are.
func (f *fixtures) target(name string, got, most float64) {
	verdict := "met"
	if got > most {
		verdict = "MISSED"
	}
	f.verdicts = append(f.verdicts, fmt.Sprintf("%-6s %s: %s, of at most %s", verdict, name, figure(got), figure(most)))
}
