// Package bide waits for slow jobs and watches for new content, by polling done well.
//
// A [Source] looks once. [Poll] looks until the job is done and returns its value; [Watch] yields
// each new value. A [Policy] says how often to look and when to give up, and its zero value suits
// most programs. A [Group] shares one loop among all who wait for the same key, and [NewBatch]
// shares one among many keys.
//
// Every loop looks at once, never overlaps its looks, and never returns sooner than its source
// asks. Outside a Group no goroutine is started, so leaving a loop stops all of its work.
//
// The package knows nothing of HTTP. Package bidehttp has sources for it, and the server's half.
// There is no clock to inject: test with [testing/synctest].
package bide
