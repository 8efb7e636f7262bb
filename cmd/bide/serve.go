package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/bide/bide/cmd/bide/internal/service/api"
)

// How long a shutdown waits for requests, and then for jobs. Both are safe to cut short: a client
// sends its upload again, and a job is taken up where it stopped.
const (
	requestGrace = 1500 * time.Millisecond
	jobGrace     = 500 * time.Millisecond
)

func newServeCommand() *cobra.Command {
	var flags serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the document service",
		Example: "  bide serve\n" +
			"  bide serve --chat-url http://127.0.0.1:11434/v1 --chat-model llama3.2\n" +
			"  BIDE_TOKEN=… bide serve --addr :8000 --public-url https://docs.example.com",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return serve(cmd, &flags) },
	}
	flags.register(cmd.Flags())
	return cmd
}

func serve(cmd *cobra.Command, flags *serveFlags) (err error) {
	if err := flags.check(); err != nil {
		return err
	}
	service, err := api.New(flags.apiConfig())
	if err != nil {
		return usageError{err}
	}

	// Listening comes first so that, in a restart, clients wait for the store instead of being refused.
	listener, err := flags.listen(flags.addr, "Stop what is using it, or choose another with --addr")
	if err != nil {
		return err
	}
	defer listener.Close()
	var healthListener net.Listener
	if flags.api.BrainDrive {
		healthListener, err = flags.listen(flags.healthAddr, "The plugin checks that port; stop its own services")
		if err != nil {
			return err
		}
		defer healthListener.Close()
	}

	// The embedder keeps as many threads busy as there are cores. A spare one hears the network.
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	// The collector would run when the heap has doubled. With a model that wastes its size again, and
	// with none it is so often that it takes a tenth of a poll's time. A smaller step on top of memory
	// that is never touched suits both.
	if os.Getenv("GOGC") == "" {
		defer runtime.KeepAlive(newBallast())
		debug.SetGCPercent(20)
	}

	log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	slog.SetDefault(log)

	serving, refuse := context.WithCancelCause(cmd.Context())
	defer refuse(nil)
	engine := flags.engine
	engine.Logger, engine.Extractor = log, &flags.extractor
	engine.LoadEmbedder = flags.embedder(cmd.ErrOrStderr(), refuse)
	defer flags.extractor.Close()
	if err := service.Open(cmd.Context(), engine); err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.Background(), jobGrace)
		defer cancel()
		err = errors.Join(err, service.Close(ctx))
	}()

	group, ctx := errgroup.WithContext(serving)
	context.AfterFunc(ctx, service.Drain)
	group.Go(func() error { return serveHTTP(ctx, listener, service.Handler(), requestGrace) })
	if healthListener != nil {
		group.Go(func() error { return serveHTTP(ctx, healthListener, service.HealthHandler(), requestGrace) })
	}
	if engine.Workers > 0 {
		// In the group, or a child that is still starting could outlive us with the data folder's files open.
		group.Go(func() error {
			if err := flags.extractor.Warm(ctx); err != nil && ctx.Err() == nil {
				log.Warn("cannot prepare the PDF engine", "error", err)
			}
			return nil
		})
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Serving on http://%s\n", listener.Addr())
	if err := group.Wait(); err != nil || cmd.Context().Err() != nil {
		return err
	}
	return context.Cause(serving) // the model was refused
}

// newBallast returns 80 MiB that count as heap and are never touched. It is in pieces, since the runtime
// clears the whole of an allocation if any page of it has been used before.
func newBallast() (pieces [80][]byte) {
	for i := range pieces {
		pieces[i] = make([]byte, 1<<20)
	}
	return pieces
}

// serveHTTP serves until ctx ends. It sets no limit on a whole request or reply, which would cut off
// large files and holds; what is limited is how long either may stall.
func serveHTTP(ctx context.Context, listener net.Listener, h http.Handler, grace time.Duration) error {
	server := &http.Server{
		Handler:           h,
		MaxHeaderBytes:    64 << 10,
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       2 * time.Minute, // longer than proxies keep theirs, so that they close first
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(stallListener{listener}) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		_ = server.Close() // its only error is that of closing the listener again
	}
	return nil
}
