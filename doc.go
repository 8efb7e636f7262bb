// Package bide waits for slow jobs and watches for new content, by polling done well.
//
// A [Source] makes one attempt to read something. [Poll] repeats it until the job is done and returns
// its value; [Watch] yields each new value. A [Policy] says how often to try and when to give up. Its
// zero value suits most programs, and has exponential backoff on errors and jitter against the
// thundering herd.
//
// A source can steer the loop in two ways. A hint says when to come back, as HTTP's Retry-After does.
// A hold is a long poll: the source keeps the attempt open until something changes.
//
// For many waits, a [Group] shares one loop among all who want the same key, [NewBatch] shares one
// among many keys, and a [Throttle] makes separate loops share a server's quota.
//
// Attempts never overlap, and never come sooner than a hint allows. Outside a Group no goroutine is
// started, so leaving a loop stops all of its work.
//
// The package knows nothing of HTTP. Package bidehttp has sources for it, and the server's half.
// There is no clock to inject: test with [testing/synctest].
package bide
