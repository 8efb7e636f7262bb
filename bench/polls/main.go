// Command polls measures what polls cost a server: unchanged polls a second against bare net/http and
// nginx, the memory of a held poll, the time that a shutdown takes to answer them all, and the time from
// a job's end to its client. It needs Linux, wrk and nginx, and takes about a minute.
package main

import (
	"flag"
	"log"
	"regexp"
)

func main() {
	only := flag.String("run", "", "run only the parts that match this `regexp`: rate, held or wake")
	server := flag.String("serve", "", "internal: be this server")
	flag.Parse()
	if *server != "" {
		if err := serve(*server); err != nil {
			log.Fatal(err)
		}
		return
	}
	chosen, err := regexp.Compile(*only)
	if err != nil {
		log.Fatal(err)
	}
	for _, part := range []struct {
		name string
		run  func() error
	}{{"rate", measureRate}, {"held", measureHeld}, {"wake", measureWake}} {
		if !chosen.MatchString(part.name) {
			continue
		}
		if err := part.run(); err != nil {
			log.Fatalf("%s: %v", part.name, err)
		}
	}
}
