// Package jobstate tells from a reply whether a job is running, has succeeded or has failed.
//
// It goes by the shapes and words that job APIs have in common. A false success is the worst
// outcome, so where a reply can be read in two ways it says Unknown. client/src/jobstate.ts is the
// same rule, and testdata/jobs.json holds the cases of both.
package jobstate

import (
	"cmp"
	"iter"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// A Reply is a 2xx reply, and what came before it.
type Reply struct {
	Status      int
	Body        []byte
	First       bool // it is the first reply of this wait
	SawAccepted bool // this URL has itself answered 202
}

// An Outcome is what has become of a job.
type Outcome string

// The outcomes.
const (
	Running   Outcome = "running"
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
	Unknown   Outcome = "unknown" // the reply has a state that only its reader can judge
)

// A Verdict is an outcome, and the reason for it.
type Verdict struct {
	Outcome  Outcome
	Field    string  // what decided, such as ".data.status"; "." is the whole body, and "" the HTTP status
	Word     string  // that field's value as JSON, cut short if it is long
	Progress float64 // from 0 to 1; negative if the reply has no percentage
}

// Reason says what decided, as in `.status is "failed"`.
func (v Verdict) Reason() string {
	switch v.Field {
	case "":
		return "the reply names no state"
	case ".":
		return "the reply is " + v.Word
	default:
		return v.Field + " is " + v.Word
	}
}

// Judge reads a reply.
func Judge(r Reply) Verdict {
	body := parse(r.Body)
	s := findState(body, maxWrappers)
	if s == nil {
		s = cmp.Or(findTraces(body), &state{})
	}

	outcome := Unknown
	switch s.class {
	case failure:
		outcome = Failed
	case running:
		outcome = Running
	case none, acknowledged, success, over:
		outcome = Succeeded
	case ready:
		if !r.First {
			outcome = Succeeded
		}
	}
	switch {
	case r.Status == http.StatusAccepted:
		if s.class != failure && s.class != success && s.class != over {
			outcome = Running
		}
	case r.SawAccepted && (s.class == running || s.class == unreadable):
		// This URL speaks by status code, so the body is the job's result.
		outcome, s = Succeeded, &state{}
	case r.First && isEmptyObject(body.value): // some servers say this of a job until it ends
		outcome, s = Unknown, &state{field: body}
	}
	return Verdict{outcome, s.path, s.quoted(), progressOf(body)}
}

// Progress returns only that part of a verdict.
func Progress(body []byte) float64 { return progressOf(parse(body)) }

// A state is a field that speaks of the job, and what it says.
type state struct {
	field
	class class
}

// maxWrappers is how deep an envelope may put the job, as in .result.status.state.
const maxWrappers = 2

// findState returns the state of the job that an object describes or wraps, or nil.
func findState(object field, depth int) *state {
	fields := object.members()
	own := ownState(object, fields)
	if own == nil && isOperation(object) {
		return &state{class: running}
	}
	var inner *state
	if depth > 0 && (own == nil || own.class <= acknowledged) {
		for _, f := range fields {
			if wrappers.has(f.name) || len(fields) == 1 {
				inner = worse(inner, findState(f, depth-1))
			}
		}
	}
	if inner != nil || own == nil || own.class == unreadable || own.class >= running {
		return cmp.Or(inner, own)
	}
	own = cmp.Or(findFailure(object), findOutcome(fields, own), own)
	return cmp.Or(findDoubt(object, own.class), own)
}

// ownState weighs an object's state word against its flag, such as "done": true.
func ownState(object field, fields []field) *state {
	var word, flag *state
	for _, f := range fields {
		if set, ok := f.value.(bool); ok && (doneFlags.has(f.name) || busyFlags.has(f.name)) {
			flag = worse(flag, &state{f, classOfFlag(f.name, set)})
		}
	}
	for _, names := range []func(field) bool{
		func(f field) bool { return stateNames.has(f.name) },
		func(f field) bool { return f.isWord() && endsLikeState(f.name) },
		func(f field) bool { return f.isWord() && stateNames.has(object.name) && namesAState(f.name) },
	} {
		if word != nil && word.class != unreadable {
			break
		}
		for _, f := range fields {
			if names(f) {
				word = worse(word, &state{f, classOfState(f)})
			}
		}
	}
	switch {
	case word == nil || flag == nil:
		return cmp.Or(word, flag)
	case flag.class == over && (word.class == running || word.class == unreadable):
		return &state{word.field, ended}
	case flag.class == ended && word.class != acknowledged:
		return word
	default:
		return worse(word, flag)
	}
}

func worse(a, b *state) *state {
	if a == nil || b != nil && b.class > a.class {
		return b
	}
	return a
}

// isOperation recognizes a long-running operation, which leaves out "done" while it is false.
func isOperation(object field) bool {
	name, _ := object.member("name").value.(string)
	return strings.Contains(name, "operations/") || object.member("metadata").member("@type").value != nil
}

// findFailure looks for an error beside a state that says no more than that the job has ended.
func findFailure(object field) *state {
	for _, f := range append(object.members(), object.member("response").member("failures")) {
		if f.isFailure() {
			return &state{f, failure}
		}
	}
	return nil
}

// findOutcome looks for a second field that says how the job ended.
func findOutcome(fields []field, own *state) (outcome *state) {
	if own.class != over && own.class != ended {
		return nil
	}
	for _, f := range fields {
		certain := outcomeNames.has(f.name) // a "result" may as well be the job's own data
		if !certain && !resultNames.has(f.name) {
			continue
		}
		if name := f.member("name"); name.value != nil {
			f = name
		}
		text, _ := f.value.(string)
		oneWord := text != "" && !strings.ContainsAny(text, " ./")
		switch c := classOfWord(text); {
		case c == success || c == over || f.text() == "0" && exitCodeNames.has(f.name):
			outcome = worse(outcome, &state{f, success})
		case oneWord && (certain || c == failure || c == ended), certain && text != "" && own.class == ended:
			outcome = &state{f, failure}
		}
	}
	return outcome
}

// findDoubt looks further for something that belies a word for success: the weaker the word, the further.
// A failure that it finds may be the job's, or only that of a part.
func findDoubt(object field, claim class) *state {
	switch claim {
	case success:
		return doubtIf(wrapped(object, 1), field.tellsOfFailure)
	case over, ready:
		return cmp.Or(
			doubtIf(object.descendants(maxWrappers), field.isTrouble), // deeper, such names are the user's data
			doubtIf(object.descendants(maxDepth), field.tellsOfFailure))
	case acknowledged:
		return cmp.Or(
			doubtIf(object.descendants(maxDepth), field.isBusyOrFailed),
			doubtIf(wrapped(object, maxDepth), field.tellsOfFailure)) // a health check may count others' failures
	default:
		return nil
	}
}

func doubtIf(fields iter.Seq[field], belies func(field) bool) *state {
	for f := range fields {
		if belies(f) {
			return &state{f, ended}
		}
	}
	return nil
}

// wrapped yields the members of the wrappers within an object, down to a depth.
func wrapped(object field, depth int) iter.Seq[field] {
	var inside []field
	for f := range object.descendants(depth) {
		if wrappers.has(f.name) {
			inside = append(inside, f.members()...)
		}
	}
	return slices.Values(inside)
}

var (
	// stateInText matches a state in XML, YAML, a form, or JSON that does not parse.
	stateInText = regexp.MustCompile(`(?i)</[\w:]*(status|state|phase)>|\b(status|state)"?\s*[:=]`)
	page        = regexp.MustCompile(`(?i)<(!doctype )?html`)
)

// findTraces looks for signs of a job in a body that has no state where states are kept.
func findTraces(body field) *state {
	if text, ok := body.value.(string); ok {
		switch {
		case body.unparsed && !page.MatchString(text) && stateInText.MatchString(text):
			return &state{body, unreadable}
		case !body.soundsUnwell():
			return nil
		case body.isWord():
			return &state{body, max(classOfWord(text), running)}
		default:
			return &state{body, unreadable}
		}
	}
	found := findFailure(body)
	for _, f := range body.members() {
		if n, ok := f.value.(float64); ok && n < 100 && percentName.MatchString(f.name) {
			found = worse(found, &state{f, running})
		} else if (f.isWord() || messageNames.has(f.name)) && f.soundsUnwell() ||
			f.isTrouble() || f.name == "errors" && !isEmpty(f.value) || f.name == "stage" {
			found = worse(found, &state{f, unreadable})
		}
	}
	if found != nil {
		return found
	}
	for f := range body.descendants(maxDepth) {
		_, isText := f.value.(string)
		switch {
		case stateNames.has(f.name), doneFlags.has(f.name), busyFlags.has(f.name),
			endsLikeState(f.name) && (f.isWord() || !isText),
			f.isUnfinishedProgress(),
			f.value == nil && laterName.MatchString(f.name):
			return &state{f, unreadable}
		}
	}
	return nil
}
