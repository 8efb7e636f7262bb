// Package routers tests bidehttp behind the routers that people use, set up as docs/server.md says.
package routers

import (
	"net/http"
	"path"

	"github.com/gin-gonic/gin"
	"github.com/go-chi/chi/v5"
	"github.com/labstack/echo/v4"

	"github.com/bide/bide/bidehttp"
)

func withChi(jobs *bidehttp.Jobs[string], pacer *bidehttp.Pacer) (*chi.Mux, http.Handler) {
	router := chi.NewRouter()
	router.Get("/reports/{id}", jobs.ServeResult)
	handler := pacer.Wrap(router)
	return router, handler
}

func withGin(jobs *bidehttp.Jobs[string], pacer *bidehttp.Pacer) (*gin.Engine, http.Handler) {
	jobs.ID = func(r *http.Request) string { return path.Base(r.URL.Path) }
	router := gin.New()
	router.GET("/reports/:id", gin.WrapF(jobs.ServeResult))
	handler := pacer.Wrap(router)
	return router, handler
}

func withEcho(jobs *bidehttp.Jobs[string], pacer *bidehttp.Pacer) (*echo.Echo, http.Handler) {
	jobs.ID = func(r *http.Request) string { return path.Base(r.URL.Path) }
	router := echo.New()
	router.GET("/reports/:id", echo.WrapHandler(http.HandlerFunc(jobs.ServeResult)))
	handler := pacer.Wrap(router)
	return router, handler
}
