package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/bide/bide/cmd/bide/internal/testenv"
)

// slowEnough makes sure that a client is being held by the time that its document is done.
const slowEnough = 60 * time.Millisecond

func measureLag(t *testing.T) {
	s := testenv.Serve(t, testenv.NewEmbedder(t, testenv.Taking(slowEnough)).Flags()...)
	fmt.Println("From commit to client, one server:", spread(lags(s, s)))
}

func measureReplicaLag(t *testing.T) {
	flags := testenv.NewEmbedder(t, testenv.Taking(slowEnough)).Flags(testenv.SharedStorage(t)...)
	worker, other := testenv.Serve(t, flags...), testenv.Serve(t, append(flags, "--workers", "0")...)
	fmt.Println("From commit to client, across replicas:", spread(lags(worker, other)))
}

// lags count from processed_at, which is set inside the last transaction, so they include its commit.
func lags(uploadTo, waitOn *testenv.Server) (lags []time.Duration) {
	for n := range 300 {
		doc := waitOn.Wait(uploadTo.Upload(testenv.Text(n, 1)))
		lags = append(lags, time.Since(*doc.ProcessedAt))
	}
	return lags
}
