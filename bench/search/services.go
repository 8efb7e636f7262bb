package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/bide/bide/bidehttp"
)

// compare sends each query to all services in turn, so that they share whatever else the machine is doing.
func compare(ctx context.Context, urls []string, queries int) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "service\tsearch\tp50 ms\tp95 ms\tp95 / first")
	for _, way := range []struct {
		name, collection string
		alpha            float64
	}{{"both", "", 0.5}, {"both, in a collection", "default", 0.5}, {"keywords", "", 0}} {
		times := make([][]time.Duration, len(urls))
		for n := range queries + 1 {
			for turn := range urls {
				i := (n + turn) % len(urls)
				took, err := post(ctx, urls[i]+"/search/", map[string]any{
					"query_text": queryFor(n), "collection_id": way.collection, "config": map[string]any{"alpha": way.alpha},
				})
				if err != nil {
					return err
				}
				if n > 0 { // the first warms the caches
					times[i] = append(times[i], took)
				}
			}
		}
		for i, url := range urls {
			slices.Sort(times[i])
			p50, p95 := times[i][queries/2], times[i][queries*95/100]
			fmt.Fprintf(table, "%s\t%s\t%.1f\t%.1f\t%.2f\n", url, way.name, p50.Seconds()*1000, p95.Seconds()*1000,
				float64(p95)/float64(times[0][queries*95/100]))
		}
	}
	return nil
}

func post(ctx context.Context, url string, request any) (time.Duration, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return 0, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	req.Header.Set("Content-Type", "application/json")
	start := time.Now()
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, err
	}
	defer res.Body.Close()
	if err := bidehttp.CheckResponse(res); err != nil {
		return 0, err
	}
	_, err = io.Copy(io.Discard, res.Body)
	return time.Since(start), err
}
