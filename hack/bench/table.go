package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// A round holds a value for each contestant and metric, indexed in that order.
type round [][]float64

// writeTable gives each metric a row: every contestant's median, then the first contestant's ratio to each other one.
func writeTable(out io.Writer, contestants []contestant, metrics []string, rounds []round) error {
	header := []string{""}
	for _, who := range contestants {
		header = append(header, who.name)
	}
	for _, rival := range contestants[1:] {
		header = append(header, contestants[0].name+"/"+rival.name)
	}
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, strings.Join(header, "\t")+"\t")

	for m, metric := range metrics {
		var values, ratios []string
		for who := range contestants {
			values = append(values, medianOver(rounds, func(r round) float64 { return r[who][m] }))
			ratios = append(ratios, medianOver(rounds, func(r round) float64 { return r[0][m] / r[who][m] }))
		}
		fmt.Fprintln(table, strings.Join(slices.Concat([]string{metric}, values, ratios[1:]), "\t")+"\t")
	}
	return table.Flush()
}

func oneLine(metrics []string, values []float64) string {
	parts := make([]string, len(metrics))
	for m, metric := range metrics {
		parts[m] = format(values[m]) + " " + metric
	}
	return strings.Join(parts, ", ")
}

func medianOver(rounds []round, value func(round) float64) string {
	values := make([]float64, len(rounds))
	for i, r := range rounds {
		values[i] = value(r)
	}
	return format(median(values))
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// format keeps about three digits. A ratio to zero is a dash.
func format(value float64) string {
	switch {
	case math.IsNaN(value) || math.IsInf(value, 0):
		return "-"
	case value >= 100:
		return strconv.FormatFloat(value, 'f', 0, 64)
	default:
		return strconv.FormatFloat(value, 'g', 3, 64)
	}
}
