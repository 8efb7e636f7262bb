// Newsfeed serves live news to a crowd. Its page draws its own polls, and has a control that slows
// the server, so that you can watch the back-off and the recovery. To follow it from a terminal:
//
//	bide watch --feed http://localhost:8002/feed
package main

import (
	"embed"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/bide/bide/bidehttp"
)

//go:embed page
var files embed.FS

func main() {
	addr := flag.String("addr", "127.0.0.1:8002", "address to listen on")
	flag.Parse()

	news := newWire()
	feed := &bidehttp.Feed[story]{Read: news.after}
	go func() {
		for n := 1; ; n++ {
			news.publish(story{Headline: fmt.Sprint("Bulletin ", n), At: time.Now()})
			feed.Changed()
			time.Sleep(3 * time.Second)
		}
	}()

	page, err := fs.Sub(files, "page")
	if err != nil {
		log.Fatal(err)
	}
	load := newDelay()
	mux := http.NewServeMux()
	mux.Handle("GET /feed", new(bidehttp.Pacer).Wrap(load.wrap(feed)))
	mux.Handle("GET /delay", &load.shown)
	mux.HandleFunc("PUT /delay", load.servePut)
	mux.Handle("GET /", http.FileServerFS(page))

	listener, err := net.Listen("tcp", *addr)
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("serving http://%s/", listener.Addr())
	log.Fatal(http.Serve(listener, mux))
}
