// Package api is the document service's HTTP face. Polling is served through the public API of
// bidehttp alone.
package api

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/url"
	"slices"
	"strings"

	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/forwarded"
	"github.com/bide/bide/cmd/bide/internal/service/answer"
	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/ingest"
	"github.com/bide/bide/cmd/bide/internal/service/stats"
)

// Config says how a [Server] meets its clients. The zero Config suits a server on loopback.
type Config struct {
	Token          string        // if set, all but health checks, the page and signing in need it
	PublicURL      string        // where clients reach the service; by default, where each request says
	TrustedProxies []string      // addresses or networks whose X-Forwarded headers are believed
	AllowOrigins   []string      // other sites whose pages may call the service
	RateLimit      float64       // requests a second for one client; 0 for no limit
	Chat           *answer.Model // nil to answer with passages alone
	BrainDrive     bool          // also be the backend of BrainDrive's Chat With Docs plugin
}

// A Server is one replica of the document service. Make one with [New], then [Server.Open] it.
type Server struct {
	config  Config
	public  *url.URL
	proxies forwarded.Proxies
	access  *access

	log       *slog.Logger
	maxUpload int64
	engine    *ingest.Engine
	asker     *answer.Service
	meter     *stats.Meter

	pacer       bidehttp.Pacer
	limiter     bidehttp.Limiter
	jobs        bidehttp.Jobs[document.Document]
	lists       bidehttp.Resource[[]document.Document]
	collections bidehttp.Resource[[]document.Collection]
	feed        bidehttp.Feed[document.Event]
	answers     bidehttp.Resource[answer.Answer]

	draining context.Context // ends at Drain
	drain    context.CancelFunc
}

// New checks config. It touches nothing.
func New(config Config) (s *Server, err error) {
	if config.Token != "" { // one read from a file ends in a newline, which no header can carry
		if config.Token = strings.TrimSpace(config.Token); config.Token == "" {
			return nil, errors.New("the token is blank; give --token a secret, or leave it out")
		}
	}
	if config.BrainDrive {
		if config.Token != "" {
			return nil, errBrainDriveToken
		}
		config.AllowOrigins = slices.Concat(config.AllowOrigins, brainDriveOrigins)
	}
	s = &Server{config: config}
	if s.public, err = parsePublicURL(config.PublicURL); err != nil {
		return nil, err
	}
	if s.proxies, err = forwarded.Parse(config.TrustedProxies); err != nil {
		return nil, err
	}
	if s.access, err = newAccess(config.Token, s.public, config.AllowOrigins); err != nil {
		return nil, err
	}
	return s, nil
}

// Open starts the engine behind the server. It sets engine's OnChange.
func (s *Server) Open(ctx context.Context, engine ingest.Config) (err error) {
	engine.OnChange = s.changed
	if s.engine, err = ingest.Open(ctx, engine); err != nil {
		return err
	}
	s.log = cmp.Or(engine.Logger, slog.Default())
	s.maxUpload = cmp.Or(engine.MaxUpload, ingest.DefaultMaxUpload)
	s.asker = answer.NewService(s.engine, s.engine.Search, s.config.Chat, s.log)
	s.meter = stats.NewMeter(s.work, s.pacer.Load)

	s.pacer.Observe = s.meter.Observe
	s.limiter.Rate, s.limiter.Observe = s.config.RateLimit, s.observeLimited
	s.jobs.Read = reading(s, s.readJob)
	s.lists.Key, s.lists.Read = queryOf, reading(s, s.readList)
	s.collections.Read = reading(s, s.readCollections)
	s.feed.Read = reading(s, s.readFeed)
	s.answers.Key, s.answers.Read, s.answers.Done = idOf, reading(s, s.asker.Get), answerEnded
	s.answers.Refresh = answer.Abandoned / 6 // a writer that dies announces nothing

	s.draining, s.drain = context.WithCancel(context.Background())
	return nil
}

// changed hears of every commit, on this replica or another.
func (s *Server) changed(c ingest.Change) {
	for _, id := range c.IDs {
		s.jobs.Changed(id)
	}
	if c.Answer != "" {
		s.answers.Changed(c.Answer)
	}
	if c.All {
		s.jobs.ChangedAll()
	}
	if c.All || c.Deleted {
		s.answers.ChangedAll()
	}
	if c.All || c.Collections {
		s.collections.ChangedAll()
	}
	if c.Feed {
		s.feed.Changed()
	}
	if c.All || c.Collections || len(c.IDs) > 0 {
		s.lists.ChangedAll()
	}
}

// Drain answers every held request, and makes the readiness check fail. The rest is still served.
func (s *Server) Drain() {
	s.drain()
	s.pacer.Drain()
}

// Close stops the work behind an opened server. Jobs that are still running when ctx ends are
// interrupted, and taken up again later.
func (s *Server) Close(ctx context.Context) error {
	s.Drain()
	s.asker.Close()
	return s.engine.Close(ctx)
}
