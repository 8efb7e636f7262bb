// Package bidehttp is both ends of bide's protocol for waiting over plain HTTP. Either end works
// with a peer that knows nothing of bide, and does better with one that does.
//
// For a client, [Get], [Result] and [Follow] make sources for package bide out of an [Endpoint];
// [Start] starts a job, and [NewBatch] follows many with one request.
//
// For a server, [Jobs], [Resource] and [Feed] answer polls from memory and hold those that ask to
// wait. A [Pacer] in front of them, or of any other handler, tells pollers when to come back so
// that together they fit the capacity that it measures.
package bidehttp
