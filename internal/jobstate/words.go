package jobstate

import (
	"regexp"
	"slices"
	"strings"
)

// A class is what a word says of a job. Where two fields disagree, the later class wins.
type class int

const (
	none         class = iota
	unreadable         // a number, an object or a sentence
	acknowledged       // "status": "ok", which may speak only of the request
	success
	over  // success, unless another field says otherwise
	ready // over, or about to start
	ended // in a way that another field must tell, or puts in doubt
	running
	failure
)

// A list is words in lower case, with a space between them.
type list string

func (l list) has(word string) bool {
	for listed := range strings.SplitSeq(string(l), " ") {
		if listed == word {
			return true
		}
	}
	return false
}

// The values of states.
const (
	successWords list = "succeeded succeed success successful ok up pass passed healthy"
	overWords    list = "completed complete done finished processed deployed published live applied"
	readyWords   list = "ready available"
	endedWords   list = "ended stopped terminated skipped exited closed deleted"
	failureWords list = "failed failure fail error errors errored canceled cancelled aborted killed timedout timeout " +
		"expired crashed revoked dead unauthorized unstable rejected fault faulted discarded moderated " +
		"declined denied voided notbuilt notrun notfound partiallysucceeded"
	busyWords list = "pending queued running processing progress started starting waiting building executing uploading not still"

	// fillers add nothing to a word or a name, as in JOB_STATE_FAILED and isDone.
	fillers list = "job task operation workflow execution is successfully"
	// hedges keep a compound word from being an ending, as in not_ready and UploadComplete.
	hedges list = "not no retry retrying pending waiting upload"
)

// The names of fields, without fillers.
const (
	stateNames    list = "status state"
	doneFlags     list = "done completed complete finished ready"
	busyFlags     list = "building running pending processing inprogress"
	wrappers      list = "data result status state properties attributes metadata job task run operation"
	errorNames    list = "error errorresult errormessage failures"
	exitCodeNames list = "exitcode exitstatus"
	outcomeNames  list = "conclusion resultstate finalstatus exitstatus exitcode"
	resultNames   list = "result outcome"
	messageNames  list = "message msg detail"
	countNames    list = "current done completed finished processed"
)

var (
	percentName = regexp.MustCompile(`^(progress|percent(age)?|pct)(percent|complete)?$`)

	// A laterName is that of a field which is null until the job ends.
	laterName = regexp.MustCompile(`^((finish|complet|end)(ed|ion)?(at|time|date)|result|output)$`)

	// A troubleName is that of a field which tells of a failure, though perhaps of only a part of the job.
	troubleName = regexp.MustCompile(`failed|errored|^(exception|(has|num)errors?)$|^(err(or)?|failure)(msg|code|count|reason)$`)
)

var wordPart = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)

// split returns the parts of a compound word in lower case, without fillers unless it is one.
func split(word string) []string {
	parts := wordPart.FindAllString(word, -1)
	for i, part := range parts {
		parts[i] = strings.ToLower(part)
	}
	if len(parts) == 1 {
		return parts
	}
	return slices.DeleteFunc(parts, fillers.has)
}

func classOfWord(word string) class {
	parts := slices.DeleteFunc(split(word), stateNames.has)
	switch whole := strings.Join(parts, ""); {
	case successWords.has(whole):
		return success
	case overWords.has(whole):
		return over
	case readyWords.has(whole):
		return ready
	case endedWords.has(whole):
		return ended
	case failureWords.has(whole):
		return failure
	case len(parts) > 1:
		return classOfCompound(parts)
	default:
		return running
	}
}

// classOfCompound never says success: build_succeeded may be the end of the job, or of one step.
func classOfCompound(parts []string) class {
	hedged, failed := slices.ContainsFunc(parts, hedges.has), slices.ContainsFunc(parts, failureWords.has)
	ends := slices.ContainsFunc(parts, func(part string) bool { return part != "up" && classOfWord(part) < running })
	switch {
	case failed && !hedged:
		return failure
	case failed || ends && !hedged:
		return ended
	default:
		return running
	}
}

func classOfState(f field) class {
	switch {
	case f.value == nil || f.value == "" || isEmptyObject(f.value):
		return running // not yet filled in
	case !f.isWord():
		return unreadable
	case strings.HasSuffix(f.name, "status") && list("ok success").has(strings.ToLower(f.text())):
		return acknowledged
	default:
		return classOfWord(f.text())
	}
}

func classOfFlag(name string, set bool) class {
	switch {
	case set == busyFlags.has(name):
		return running
	case set:
		return over
	default:
		return ended
	}
}

func isBusy(word string) bool { return slices.ContainsFunc(split(word), busyWords.has) }

// namesAState is for the fields of an object that is itself the state.
func namesAState(name string) bool { return name == "name" || strings.HasPrefix(name, "stat") }

func endsLikeState(name string) bool {
	return !outcomeNames.has(name) && (name == "statetype" ||
		strings.HasSuffix(name, "status") || strings.HasSuffix(name, "state") || strings.HasSuffix(name, "phase"))
}
