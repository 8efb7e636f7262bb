package main

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/jq"
	"github.com/bide/bide/internal/jobstate"
)

// listedFields is how many of an answer's fields fit a message.
const listedFields = 20

// suggestCondition lists the fields of an answer that could not be judged, and shows a condition on
// the one that was in doubt.
func suggestCondition(seen sighting) string {
	const orService = "To wait only for a 2xx, use --up."
	input, isJSON := jq.Parse(seen.body)
	if !isJSON {
		return "Say what done looks like, as in --match 'Succeeded'. " + orService
	}
	var fields []string
	var path, value string
	for p, v := range jq.Leaves(input) {
		if len(fields) < listedFields {
			fields = append(fields, fmt.Sprintf("%.80s = %.40s", p, v))
		}
		if path == "" && seen.field != "." && within(p, seen.field) {
			path, value = p, v
		}
	}
	until, failIf := ".FIELD == VALUE", ""
	switch {
	case namesTrouble.MatchString(path): // its being zero or empty would not show that the job has ended
		failIf = " " + shellWord(path+" | length > 0") // the length of a number is its size
	case jobstate.Judge(jobstate.Reply{Body: []byte(value)}).Outcome == jobstate.Failed: // that of a part
		failIf = " " + shellWord(fmt.Sprintf("any(%s; . == %s)", listIndex.ReplaceAllString(path, "[]"), value))
	case path != "":
		until = conditionOn(path, value)
	}
	return fmt.Sprintf("The answer has: %s\nSay what done looks like, as in --until %s, and failure with --fail-if%s. %s",
		oneLine(strings.Join(fields, ", ")), shellWord(until), failIf, orService)
}

var (
	namesTrouble = regexp.MustCompile(`(?i)fail|\berr|error|exception`)
	listIndex    = regexp.MustCompile(`\[\d+\]`)
)

func shellWord(text string) string { return "'" + strings.ReplaceAll(oneLine(text), "'", `'\''`) + "'" }

// within reports whether a jq path is field, whose names are never quoted, or leads into it.
func within(path, field string) bool {
	rest, ok := strings.CutPrefix(strings.ReplaceAll(path, `"`, ""), field)
	return ok && field != "" && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// conditionOn never compares with the present value unless that sounds like an ending: the suggestion
// would then report a running job as done.
func conditionOn(path, value string) string {
	switch {
	case value == "null", value == "false":
		return path
	case soundsFinished(value):
		return path + " == " + value
	case strings.HasPrefix(value, `"`):
		return path + ` == "WORD"`
	default:
		return path + " == VALUE"
	}
}

func soundsFinished(value string) bool {
	switch strings.ToLower(strings.Trim(value, `"`)) {
	case "ready", "available", "ended":
		return true
	default:
		return false
	}
}
