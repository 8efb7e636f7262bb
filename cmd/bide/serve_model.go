package main

import (
	"context"
	"io"
	"log/slog"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/bide/bide/cmd/bide/internal/service/embed"
)

// embedder returns what loads the embedder that the flags name, or nil if they name none. The
// service runs it in the background, so uploads are accepted while a model downloads.
//
// If the user chose a model that no further try would load, it calls refuse, which must end the service.
// Nobody chose the default, so the lack of that leaves a search by keywords.
func (f *serveFlags) embedder(stderr io.Writer, refuse func(error)) func(context.Context) (embed.Embedder, error) {
	switch {
	case f.embed.url != "":
		return func(context.Context) (embed.Embedder, error) {
			return embed.NewEndpoint(f.embed.url, f.embed.name, f.embed.key), nil
		}
	case f.model == noModel:
		return nil
	}
	return func(ctx context.Context) (embed.Embedder, error) {
		model, err := loadModel(ctx, f.model, stderr)
		if embed.Unusable(err) && f.model != embed.DefaultModel {
			refuse(usageError{err})
			<-ctx.Done() // or the service would go on without it, and try again
		}
		return model, err
	}
}

func loadModel(ctx context.Context, name string, stderr io.Writer) (embed.Embedder, error) {
	shown := download{bars: map[string]*mpb.Bar{}}
	if isTerminal(stderr) {
		shown.display = mpb.New(mpb.WithOutput(stderr), mpb.WithWidth(40))
		defer shown.close()
	}
	return embed.Load(ctx, embed.Options{Model: name, Progress: shown.advance})
}

// A download shows a bar for each file of a model or, with no display, logs a line.
type download struct {
	display *mpb.Progress
	bars    map[string]*mpb.Bar
}

func (d *download) advance(file string, done, total int64) {
	bar, begun := d.bars[file]
	if d.display == nil {
		if !begun {
			d.bars[file] = nil
			slog.Info("downloading the embedding model", "file", file, "bytes", total)
		}
		return
	}
	if !begun {
		bar = d.display.AddBar(total,
			mpb.PrependDecorators(decor.Name("Downloading "+file, decor.WCSyncSpaceR)),
			mpb.AppendDecorators(decor.CountersKibiByte("% .1f of % .1f")),
			mpb.BarRemoveOnComplete())
		d.bars[file] = bar
	}
	bar.SetCurrent(done)
}

func (d *download) close() {
	for _, bar := range d.bars {
		bar.Abort(true) // one of unknown length, or that failed, would be waited on for ever
	}
	d.display.Wait()
}
