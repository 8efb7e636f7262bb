// Command service measures the real bide serve over loopback. Name parts to run only those.
//
//	rate      unchanged status polls a second, against a bare net/http handler (needs Linux and wrk)
//	held      the memory of 10,000 held polls, and the time to shut down with them
//	busy      the latency of status polls while every core is embedding
//	burst     1,000 uploads at once
//	lag       from a document's commit to its waiting client
//	eta       the error of the estimated end, halfway
//	replicas  lag, when the client waits on another replica (needs PostgreSQL and S3: .ci/services)
//	workers   four worker processes against one (likewise)
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/bide/bide/cmd/bide/internal/testenv"
)

var parts = []testing.InternalTest{
	{Name: "rate", F: measureRate},
	{Name: "held", F: measureHeld},
	{Name: "busy", F: measureBusy},
	{Name: "burst", F: measureBurst},
	{Name: "lag", F: measureLag},
	{Name: "eta", F: measureETA},
	{Name: "replicas", F: measureReplicaLag},
	{Name: "workers", F: measureWorkers},
}

// The parts run under package testing, for its clean-up of the servers that they start.
func main() {
	testing.Init()
	bare := flag.Bool("bare", false, "internal: be the bare server")
	probed := flag.String("probe", "", "internal: be the probe of this server")
	flag.Parse()
	if *probed != "" {
		fmt.Print(runProbe(*probed, flag.Arg(0)))
		return
	}
	if *bare {
		if err := serveBare(); err != nil {
			log.Fatal(err)
		}
		return
	}
	testing.Main(regexp.MatchString, []testing.InternalTest{{Name: "service", F: runParts}}, nil, nil)
}

func runParts(t *testing.T) {
	defer testenv.RemoveBinary()
	chosen := parts
	if flag.NArg() > 0 {
		chosen = nil
	}
	for _, name := range flag.Args() {
		i := slices.IndexFunc(parts, func(part testing.InternalTest) bool { return part.Name == name })
		if i < 0 {
			t.Fatalf("there is no part %q; go doc ./service lists them", name)
		}
		chosen = append(chosen, parts[i])
	}
	for _, part := range chosen {
		t.Run(part.Name, func(t *testing.T) {
			t.Cleanup(func() {
				if t.Skipped() {
					fmt.Printf("Skipped %s; -test.v says what it needs.\n", part.Name)
				}
			})
			part.F(t)
		})
	}
}

// quantile is by nearest rank.
func quantile[V ~int64 | ~float64](values []V, q float64) V {
	return slices.Sorted(slices.Values(values))[int(math.Ceil(q*float64(len(values))))-1]
}

// spread describes some durations.
func spread(times []time.Duration) string {
	ms := func(q float64) float64 { return quantile(times, q).Seconds() * 1000 }
	return fmt.Sprintf("median %.1f ms, p99 %.1f ms, worst %.1f ms (of %d)", ms(0.5), ms(0.99), ms(1), len(times))
}
