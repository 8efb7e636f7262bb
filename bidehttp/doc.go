// Package bidehttp is both ends of bide's protocol for waiting over plain HTTP. Either end works
// with a peer that knows nothing of bide, and does better with one that does.
//
// For a client, [Track], [Get], [Result] and [Follow] make sources for package bide out of an
// [Endpoint]. [Start] starts a job, and [NewBatch] follows many with one request.
//
// For a server, [Jobs], [Resource] and [Feed] answer polls from memory, and hold those that ask to
// wait (long polling). [Proxy] adds holds to a handler that knows nothing of them. A [Pacer] in front
// of any handler measures its capacity and tells pollers when to come back, so that together they fit;
// load shedding is its last resort.
package bidehttp
