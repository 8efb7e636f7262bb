package extract

import (
	"encoding/json"
	"errors"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	childVariable = "BIDE_EXTRACTION_CHILD"

	exitOutOfMemory        = 3
	exitProgramOutOfMemory = 4

	// rest is how long a child leaves the cores to the embedding of what it has read, before it tidies up.
	rest = 200 * time.Millisecond
)

// RunChild must be the first call of main, and of TestMain, in any program that uses an [Extractor].
// If this process was started as a child, RunChild reads files for its parent and never returns.
func RunChild() {
	if os.Getenv(childVariable) == "" {
		return
	}
	orders := make(chan order)
	go func() {
		for in := json.NewDecoder(os.Stdin); ; {
			var o order
			if in.Decode(&o) != nil {
				quit() // the parent has gone, so even work in hand is for nobody
			}
			orders <- o
		}
	}()

	out := json.NewEncoder(os.Stdout)
	send := func(r report) {
		if out.Encode(r) != nil {
			quit()
		}
	}
	var engine pdfEngine
	var rested <-chan time.Time
	for {
		select {
		case o := <-orders:
			send(report{}) // starts the parent's clock
			send(carryOut(o, &engine, send))
			rested = time.After(rest)
		case <-rested:
			engine.prepare()
			debug.FreeOSMemory()
		}
	}
}

// carryOut does what an order says and returns the last report.
func carryOut(o order, engine *pdfEngine, send func(report)) report {
	r := &reader{order: o, engine: engine, send: send}
	var err error
	if o.WarmOnly {
		err = engine.load(o)
	} else {
		defer limitMemory(o.Limits.Memory)()
		err = r.readFile()
	}
	if err != nil {
		var last report
		if !errors.As(err, &last.Failure) {
			last.Error = err.Error()
		}
		return last
	}
	for blocks := range slices.Chunk(r.Blocks, 1000) {
		send(report{Blocks: blocks})
	}
	r.Blocks = nil
	return report{Result: &r.Result}
}

// limitMemory ends the process if it uses more than limit before stop is called. The runtime's own
// limit only makes the collector work harder.
func limitMemory(limit int64) (stop func()) {
	debug.SetMemoryLimit(limit / 10 * 9)
	stopped := make(chan struct{})
	usesPrograms.Store(false)
	go watchPrograms(programShare*limit, stopped)
	go func() {
		for tick := time.Tick(20 * time.Millisecond); ; {
			select {
			case <-stopped:
				return
			case <-tick:
				if memoryInUse() > limit {
					os.Exit(exitOutOfMemory)
				}
			}
		}
	}()
	return func() { close(stopped) }
}

func memoryInUse() int64 {
	s := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(s)
	return int64(s[0].Value.Uint64() - s[1].Value.Uint64())
}

func outOfMemory(l Limits) error {
	return tooLarge("Reading the file takes more than the limit of %s of memory.", size(l.Memory))
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
