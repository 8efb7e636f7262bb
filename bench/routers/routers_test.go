package routers

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/labstack/echo/v4"

	"github.com/bide/bide"
	"github.com/bide/bide/bidehttp"
)

func init() { gin.SetMode(gin.TestMode) }

func TestAJobIsStartedHeldAndEndedBehindEachRouter(t *testing.T) {
	for name, build := range map[string]func(*bidehttp.Jobs[string], *bidehttp.Pacer, http.HandlerFunc) http.Handler{
		"chi": func(jobs *bidehttp.Jobs[string], pacer *bidehttp.Pacer, start http.HandlerFunc) http.Handler {
			router, handler := withChi(jobs, pacer)
			router.Post("/reports", start)
			return handler
		},
		"gin": func(jobs *bidehttp.Jobs[string], pacer *bidehttp.Pacer, start http.HandlerFunc) http.Handler {
			router, handler := withGin(jobs, pacer)
			router.POST("/reports", gin.WrapF(start))
			return handler
		},
		"echo": func(jobs *bidehttp.Jobs[string], pacer *bidehttp.Pacer, start http.HandlerFunc) http.Handler {
			router, handler := withEcho(jobs, pacer)
			router.POST("/reports", echo.WrapHandler(start))
			return handler
		},
	} {
		t.Run(name, func(t *testing.T) {
			var finished atomic.Bool
			jobs := &bidehttp.Jobs[string]{Read: func(_ context.Context, id string) (bidehttp.Job[string], error) {
				return bidehttp.Job[string]{Value: "report " + id, Done: finished.Load()}, nil
			}}
			pacer := new(bidehttp.Pacer)
			server := httptest.NewServer(build(jobs, pacer, func(w http.ResponseWriter, r *http.Request) {
				jobs.Accepted(w, r, "7", "/reports/7")
			}))
			defer server.Close()

			req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+"/reports", nil)
			job, err := bidehttp.Start(nil, req)
			if err != nil {
				t.Fatal(err)
			}
			go func() {
				for pacer.Load().Held == 0 && t.Context().Err() == nil {
					time.Sleep(time.Millisecond)
				}
				finished.Store(true)
				jobs.Changed("7")
			}()
			got, err := bide.Poll(t.Context(), bidehttp.Result[string](job), bide.Policy{MaxAttempts: 1})
			if got != "report 7" || err != nil {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}

func TestGinStreamsUntilItsClientLeaves(t *testing.T) {
	for name, wrap := range map[string]func(http.Handler) http.Handler{
		"behind a Pacer":    new(bidehttp.Pacer).Wrap,
		"through a Proxy":   new(bidehttp.Proxy).Wrap,
		"as a Proxy's poll": (&bidehttp.Proxy{Public: func(*http.Request) bool { return true }}).Wrap,
	} {
		t.Run(name, func(t *testing.T) {
			gone := make(chan bool, 1)
			router := gin.New()
			router.Any("/events", func(c *gin.Context) {
				defer close(gone)
				gone <- c.Stream(func(io.Writer) bool {
					c.SSEvent("tick", "1")
					time.Sleep(time.Millisecond)
					return true
				})
			})
			server := httptest.NewServer(wrap(router))
			defer server.Close()

			req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+"/events", nil)
			req.Header.Set("Origin", "https://app.example")
			res, err := http.DefaultClient.Do(req)
			if err != nil {
				t.Fatal(err)
			}
			line, err := bufio.NewReader(res.Body).ReadString('\n')
			res.Body.Close()
			if sawItLeave := <-gone; line != "event:tick\n" || err != nil || !sawItLeave {
				t.Errorf("got %q, %v; the handler saw its client leave: %v", line, err, sawItLeave)
			}
		})
	}
}
