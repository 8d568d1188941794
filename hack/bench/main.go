// Bench times berth on a real API server, beside kube-scheduler and beside the floor:
// a client that only lists, watches and binds. Every measurement gets a fresh cluster.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"time"
)

type settings struct {
	nodes, gangSize, rounds, probes, pods int
	rest, timeout                         time.Duration
	keep                                  bool
	only, who                             string
}

// A benchmark gives each of its metrics a value, in order, for one contestant on one cluster.
type benchmark struct {
	name     string
	describe func(settings) string
	metrics  []string
	// prepare, if set, fills one cluster that the contestants then take in turn.
	prepare func(context.Context, *trial) error
	measure func(context.Context, *trial) ([]float64, error)
}

var benchmarks = []benchmark{burst, backlog, antiAffinity, spread, volumes, devices, sharing, eviction, hardPacking, hardEviction, restart, churn}

func main() {
	var s settings
	flag.IntVar(&s.nodes, "nodes", 1000, "nodes of 8 GPUs each")
	flag.IntVar(&s.gangSize, "gang", 8, "pods in a gang")
	flag.IntVar(&s.rounds, "rounds", 3, "times to repeat each measurement")
	flag.IntVar(&s.probes, "probes", 20, "small gangs to time behind the backlog, or pods beside hard work")
	flag.DurationVar(&s.rest, "rest", 10*time.Second, "how long to watch a scheduler at rest")
	flag.DurationVar(&s.timeout, "timeout", 15*time.Minute, "the longest that one measurement may take")
	flag.StringVar(&s.only, "only", "", "run just this benchmark: burst, backlog, anti-affinity, spread, volumes, devices, sharing, eviction, hard-packing, hard-eviction, restart or churn")
	flag.StringVar(&s.who, "who", "berth,kube-scheduler,floor", "the contestants, of which the first is compared with the others; eviction also has "+nominatingFloor)
	flag.BoolVar(&s.keep, "keep", false, "leave each cluster up when its measurements are done, until Ctrl-C or the timeout")
	flag.IntVar(&s.pods, "pods", 20_000, "pods that come and go in churn")
	floorKubeconfig := flag.String(floorFlag, "", "be the floor on the cluster of this `kubeconfig`; the benchmark sets this itself")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if *floorKubeconfig != "" {
		err = beTheFloor(ctx, *floorKubeconfig)
	} else {
		err = run(ctx, s)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, s settings) error {
	if min(s.nodes, s.gangSize, s.rounds, s.probes, s.pods) < 1 || s.rest <= 0 {
		return errors.New("-nodes, -gang, -rounds, -probes, -pods and -rest must be positive")
	}
	if s.gangSize > s.gpus() {
		return fmt.Errorf("a gang of %d cannot fit on %d GPUs", s.gangSize, s.gpus())
	}
	chosen := slices.DeleteFunc(slices.Clone(benchmarks), func(b benchmark) bool { return s.only != "" && b.name != s.only })
	if len(chosen) == 0 {
		return fmt.Errorf("no benchmark is called %q", s.only)
	}
	entrants, err := contestantsNamed(s.who)
	if err != nil {
		return err
	}

	fmt.Printf("%s/%s, %d cores shared with the control plane. Rounds: %d. The tables hold medians, and ratios are taken within a round.\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), s.rounds)
	for _, b := range chosen {
		fmt.Printf("\n%s: %s\n", b.name, b.describe(s))
		rounds := make([]round, s.rounds)
		for i := range rounds {
			if rounds[i], err = runRound(ctx, s, entrants, b); err != nil {
				return fmt.Errorf("%s: %w", b.name, err)
			}
		}
		fmt.Println()
		if err := writeTable(os.Stdout, entrants, b.metrics, rounds); err != nil {
			return err
		}
	}
	return nil
}

func progress(format string, values ...any) { fmt.Fprintf(os.Stderr, format+"\n", values...) }
