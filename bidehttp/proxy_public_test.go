package bidehttp_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestACrowdCostsOneReadARefresh(t *testing.T) {
	withFront(t, func(t *testing.T, f *front) {
		f.serve(says(200, "one", "Cache-Control: no-store", "Vary: Accept-Encoding, Origin"))
		seen := f.seen("/public")
		f.serveAfter(4500*ms, slowly(20*ms, says(200, "two")))
		together(200, func(i int) {
			ask(f, "GET /public", wait9, seen, fmt.Sprint("Cookie: ", i), "Accept-Encoding: gzip").
				want(t, 200, 5020*ms, "two", "Cache-Control: private, no-cache", "Retry-After: 0")
		})
		f.wantCalls(t, 5)
		ask(f, "GET /public").want(t, 200, 0, "two", "Cache-Status: bide; hit", "Retry-After: 2")
		if stats := f.proxy.Stats(); stats.PublicReads != 6 || stats.PrivateReads != 0 {
			t.Errorf("got %+v", stats)
		}
	})
}

func TestAPublicReadHasOnlyWhatIsInItsKey(t *testing.T) {
	type userKey struct{}
	withFront(t, func(t *testing.T, f *front) {
		f.serve(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintln(w, r.Host, r.URL, r.TLS != nil, r.RemoteAddr, r.Context().Value(userKey{}), r.Header)
		})
		signedIn := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			f.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), userKey{}, "ann")))
		})
		ask(signedIn, "GET /public?a", "Cookie: c", "X-Api-Key: k", "X-Forwarded-For: 127.0.0.1", "Accept-Language: fr", "Accept: a/b").
			want(t, 200, 0, "example.com /public?a false 203.0.113.0:0 <nil> "+
				"map[Accept:[a/b] Accept-Encoding:[identity] X-Forwarded-For:[203.0.113.0]]\n")
		for _, request := range [][]string{
			{"GET /public"}, {"GET /public?a"}, {"GET /p%75blic"}, {"GET http://other/public"}, {"GET https://other/public"},
			{"GET /public", "Origin: o"}, {"GET /public", "Accept: o"}, {"GET /public", "X-Forwarded-Host: o"},
		} {
			ask(f, request[0], request[1:]...).want(t, 200, 0, "Cache-Status: bide; fwd=miss")
		}
	})
}

func TestLanguageJoinsTheKeyOnceVaryNamesIt(t *testing.T) {
	withFront(t, func(t *testing.T, f *front) {
		f.serve(slowly(10*ms, func(w http.ResponseWriter, r *http.Request) {
			says(200, "in "+r.Header.Get("Accept-Language"), "Vary: accept-language")(w, r)
		}))
		together(20, func(i int) {
			ask(f, "GET /public", fmt.Sprint("Accept-Language: l", i%2)).want(t, 200, 20*ms, fmt.Sprint("in l", i%2))
		})
		f.wantCalls(t, 3)
	})
}

func TestAPublicPollThatCannotShareTurnsPrivate(t *testing.T) {
	for reason, c := range map[string]struct {
		header    string
		anonymous http.HandlerFunc
	}{
		"has Authorization": {"Authorization", nil},
		"sets a cookie":     {"Cookie", says(200, "new", "Set-Cookie: session=new")},
		"has status 302":    {"Cookie", says(302, "", "Location: /sign-in")},
		"has status 403":    {"X-Api-Key", says(403, "")},
		"varies on Cookie":  {"Cookie", says(200, "guest", "Vary: Accept", "Vary: cookie")},
		"varies on *":       {"X-Team", says(200, "guest", "Vary: *")},
	} {
		withFront(t, func(t *testing.T, f *front) {
			f.serve(slowly(10*ms, func(w http.ResponseWriter, r *http.Request) {
				if user := r.Header.Get(c.header); user != "" {
					fmt.Fprint(w, user)
				} else {
					c.anonymous(w, r)
				}
			}))
			together(16, func(i int) {
				res := ask(f, "GET /public", fmt.Sprint(c.header, ": user", i))
				if res.Body.String() != fmt.Sprint("user", i) || res.took > 20*ms || res.Header()["Set-Cookie"] != nil {
					t.Errorf("%s: user %d got %q after %v", reason, i, res.Body, res.took)
				}
			})
			if log := f.log.String(); strings.Count(log, reason) != 1 {
				t.Errorf("the log should say %q once:\n%s", reason, log)
			}
		})
	}
}

func TestAKeyStaysPrivateFor10Seconds(t *testing.T) {
	withFront(t, func(t *testing.T, f *front) {
		f.serve(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Set-Cookie", fmt.Sprint("session=", f.calls.Load()))
		})
		ask(f, "GET /public").want(t, 200, 0, "Set-Cookie: session=2")
		time.Sleep(9 * time.Second)
		f.proxy.ChangedAll()
		ask(f, "GET /public").want(t, 200, 0, "Set-Cookie: session=3")
		time.Sleep(time.Second)
		f.serve(says(200, "one"))
		ask(f, "GET /public").want(t, 200, 0, "Cache-Status: bide; fwd=miss")
	})
}

func TestAPublicErrorIsSharedAndHiddenByNoStaleReply(t *testing.T) {
	withFront(t, func(t *testing.T, f *front) {
		seen := f.seen("/public")
		f.serve(says(429, "slow down", "Retry-After: 30"))
		ask(f, "GET /public", wait9, seen).want(t, 304, time.Second, "Retry-After: 30")
		time.Sleep(10 * time.Second)
		ask(f, "GET /public", wait9, seen).want(t, 429, 0, "slow down", "Retry-After: 20")
		f.wantCalls(t, 1)
	})
}

func TestAReadFromBeforeAChangeIsFollowedByAnother(t *testing.T) {
	withFront(t, func(t *testing.T, f *front) {
		f.proxy.Refresh = time.Minute
		seen := f.seen("/a")
		f.serve(slowly(time.Second, says(200, "one")))
		time.AfterFunc(500*ms, func() {
			f.serve(says(200, "two"))
			f.proxy.Changed("/public")
		})
		ask(f, "GET /public", wait9, seen).want(t, 200, time.Second, "two")
		ask(f, "GET /public").want(t, 200, 0, "two")
	})
}

func TestAWriterIsAnsweredOnlyFromALaterRead(t *testing.T) {
	withFront(t, func(t *testing.T, f *front) {
		f.proxy.Refresh = time.Minute
		const ann, bob = "From: 10.0.0.1", "From: 10.0.0.2"
		write := func(value string) {
			f.serve(says(500, "saved, but then failed"))
			ask(f, "POST /goals", ann)
			f.serve(says(200, value))
		}
		f.seen("/public")
		write("two")
		ask(f, "GET /public", bob).want(t, 200, 0, "one")
		seen := ask(f, "GET /public", ann).want(t, 200, 100*ms, "two").validator()
		ask(f, "GET /public", ann).want(t, 200, 0, "Cache-Status: bide; hit")

		time.AfterFunc(time.Second, func() { write("three") })
		ask(f, "GET /public", ann, wait9, seen).want(t, 200, 9*time.Second, "three")
	})
}

// Users, each told apart in its own way, write and poll at random. Every counter only grows, so a
// reply under what its user has written has missed a write.
func TestNoReplyReachesTheWrongUserOrMissesItsOwnWrite(t *testing.T) {
	const users, steps = 9, 40
	ways := []string{"Cookie", "Authorization", "X-Api-Key"}
	for seed := range uint64(10) {
		withFront(t, func(t *testing.T, f *front) {
			var (
				counter, writes atomic.Int64
				mu              sync.Mutex
				delays          = rand.New(rand.NewPCG(seed, users))
			)
			pause := func() {
				mu.Lock()
				d := time.Duration(delays.IntN(150)) * ms
				mu.Unlock()
				time.Sleep(d)
			}
			f.proxy.Refresh, f.proxy.MaxReads = time.Duration(seed%3)*10*time.Second, 1+int(seed)
			f.serve(func(w http.ResponseWriter, r *http.Request) {
				pause()
				user, n := "", counter.Load()
				for _, way := range ways {
					user += r.Header.Get(way)
				}
				switch r.URL.Path {
				case "/write":
					writes.Add(1)
					n = counter.Add(1)
				case "/public/all":
					user = "all"
				case "/public/varies":
					w.Header().Set("Vary", strings.Join(ways, ","))
				case "/public/cookie":
					w.Header().Set("Set-Cookie", "for="+user)
				case "/public/refuses":
					if user == "" {
						w.WriteHeader(http.StatusUnauthorized)
					}
				}
				pause()
				fmt.Fprint(w, user, " ", n)
			})

			var sent atomic.Int64
			paths := []string{"/write", "/private", "/public/all", "/public/all", "/public/varies", "/public/cookie", "/public/refuses"}
			together(users, func(i int) {
				random, me := rand.New(rand.NewPCG(seed, uint64(i))), fmt.Sprint("user", i)
				wrote, seen, tags := 0, map[string]string{}, map[string]string{}
				for range steps {
					time.Sleep(time.Duration(random.IntN(300)) * ms)
					path, method := paths[random.IntN(len(paths))], "GET "
					if path == "/write" {
						method = "POST "
						sent.Add(1)
					}
					res := ask(f, method+path, ways[i%len(ways)]+": "+me, fmt.Sprint("From: 10.0.0.", i/2),
						fmt.Sprint("Prefer: wait=", random.IntN(3)), "If-None-Match: "+tags[path])
					switch res.Code {
					case http.StatusOK:
						seen[path], tags[path] = res.Body.String(), res.Header().Get("ETag")
					case http.StatusServiceUnavailable: // the Pacer's
						continue
					}
					user, n := "", 0
					_, _ = fmt.Sscan(seen[path], &user, &n)
					cookie := res.Header().Get("Set-Cookie")
					if user != me && path+user != "/public/allall" || cookie != "" && cookie != "for="+me || n < wrote {
						t.Errorf("seed %d: %s wrote %d, and %s gave %d, %q and cookie %q", seed, me, wrote, path, res.Code, seen[path], cookie)
					}
					if path == "/write" {
						wrote = n
					}
				}
			})
			if writes.Load() != sent.Load() {
				t.Errorf("seed %d: %d writes reached the backend %d times", seed, sent.Load(), writes.Load())
			}
		})
	}
}
