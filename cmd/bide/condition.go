package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/spf13/pflag"

	"github.com/bide/bide"
	"github.com/bide/bide/cmd/bide/internal/jq"
)

// conditions are the flags that say how to read an answer.
type conditions struct {
	until, failIf, share, follow expression
	args                         argFlag
	pattern                      string
	match                        *regexp.Regexp
}

func addConditionFlags(set *pflag.FlagSet) *conditions {
	c := &conditions{args: argFlag{set: set, values: map[string]string{}, pending: map[int]string{}}}
	c.until.define(set, "until", "done when every output of this jq expression is true")
	c.failIf.define(set, "fail-if", "failed when any output of this jq expression is true")
	c.share.define(set, "progress", "pace the attempts by this jq expression for the share done, from 0 to 1")
	c.follow.define(set, "follow", "with --start, the jq expression for the URL of the job")
	set.StringVar(&c.pattern, "match", "", "done when the answer, JSON or not, matches this `regexp`")
	set.Var(&c.args, "arg", "give expressions $NAME as a string; repeatable, and also as --arg NAME VALUE")
	return c
}

func (c *conditions) compile() (err error) {
	for _, e := range []*expression{&c.until, &c.failIf, &c.share, &c.follow} {
		if !e.given() {
			continue
		}
		if e.Expr, err = jq.Compile(e.text, c.args.values); err != nil {
			return usagef("%s: %w%s", e.flag, err, adviceOn(err))
		}
	}
	for _, e := range []*expression{&c.until, &c.failIf} {
		if e.given() && e.Slip() != nil {
			return usagef("%s: %w", e.flag, e.Slip())
		}
	}
	if c.pattern == "" {
		return nil
	}
	if _, err = regexp.Compile(c.pattern); err != nil {
		return usagef("--match: %w", err)
	}
	c.match = regexp.MustCompile("(?m)" + c.pattern) // ^ and $ mean what they do to grep
	return nil
}

// adviceOn names the cure for the commonest mistakes in an expression.
func adviceOn(err error) string {
	switch message := err.Error(); {
	case strings.HasPrefix(message, "function not defined"):
		return `; a field starts with a dot, and a string needs double quotes, as in '.state == "done"'`
	case strings.HasPrefix(message, "variable not defined"):
		return "; set it with --arg NAME=VALUE, or read the environment as $ENV.NAME"
	case strings.Contains(message, `"'"`), strings.ContainsAny(message, "“”‘’"):
		return "; a string needs straight double quotes"
	default:
		return ""
	}
}

// decide reports whether the flags, and not the rule, say when a wait is done.
func (c *conditions) decide() bool { return c.until.given() || c.pattern != "" }

func (c *conditions) readAnswers() bool { return c.decide() || c.failIf.given() || c.share.given() }

// A reply is a body that expressions can read, if it is JSON.
type reply struct {
	ctx    context.Context
	body   []byte
	input  any
	isJSON bool
	warn   func(string)
}

func (c *conditions) read(ctx context.Context, body []byte, warn func(string)) reply {
	a := reply{ctx: ctx, body: body, warn: warn}
	if c.readAnswers() {
		a.input, a.isJSON = jq.Parse(body)
	}
	return a
}

// failure applies --fail-if.
func (c *conditions) failure(a reply) error {
	if evaluate(&c.failIf, (*jq.Expr).Any, a) {
		return fmt.Errorf("%w: %s is true", bide.ErrJobFailed, c.failIf.text)
	}
	return nil
}

// met applies --until and --match, and says which have been met if all have.
func (c *conditions) met(a reply) (reason string, ok bool) {
	var reasons []string
	if c.until.given() {
		if !evaluate(&c.until, (*jq.Expr).All, a) {
			return "", false
		}
		reasons = append(reasons, c.until.text+" is true")
	}
	if c.match != nil {
		if !c.match.Match(bytes.ReplaceAll(bytes.TrimPrefix(a.body, []byte("\uFEFF")), []byte("\r\n"), []byte("\n"))) {
			return "", false
		}
		reasons = append(reasons, "the answer matches "+c.pattern)
	}
	return strings.Join(reasons, ", and "), true
}

// An expression is a flag whose value is in jq's language.
type expression struct {
	*jq.Expr
	flag, text string
	warning    sync.Once
}

func (e *expression) define(set *pflag.FlagSet, name, usage string) {
	e.flag = "--" + name
	set.Var(e, name, usage)
}

func (e *expression) Type() string   { return "JQ" }
func (e *expression) String() string { return e.text }
func (e *expression) given() bool    { return e.text != "" }

func (e *expression) Set(text string) error {
	if strings.TrimSpace(text) == "" { // as from a shell variable that is not set
		return errors.New("the expression is empty")
	}
	if e.given() { // the first would be dropped in silence
		return errors.New(`the flag is given twice; join the two with "and" or "or"`)
	}
	e.text = text
	return nil
}

// evaluate gives the zero value if the expression was not given, or cannot be worked out. That draws
// a warning, so that a misspelt name does not wait in silence. It cannot be an error, since many a
// field appears only when the job ends.
func evaluate[T any](e *expression, method func(*jq.Expr, context.Context, any) (T, error), a reply) (result T) {
	if !e.given() || !a.isJSON {
		return result
	}
	result, err := method(e.Expr, a.ctx, a.input)
	if path, names := e.Missing(a.input); path != "" {
		e.warning.Do(func() {
			a.warn(fmt.Sprintf("%s reads %s, which the answer does not have; it has: %s", e.flag, path, strings.Join(names, ", ")))
		})
	} else if err != nil {
		e.warning.Do(func() { a.warn(fmt.Sprintf("%s is passed over while it fails: %v", e.flag, err)) })
	}
	return result
}

// An argFlag takes NAME=VALUE, or jq's own two words. pflag gives a flag only one, so the second
// arrives among the command's arguments.
type argFlag struct {
	set     *pflag.FlagSet
	values  map[string]string
	pending map[int]string // names, by the index of the argument that is their value
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (f *argFlag) Type() string   { return "NAME=VALUE" }
func (f *argFlag) String() string { return "" }

func (f *argFlag) Set(text string) error {
	name, value, hasValue := strings.Cut(text, "=")
	switch waiting := f.pending[f.set.NArg()]; {
	case !variableName.MatchString(name):
		return errors.New("write NAME=VALUE, with a name of letters, digits and _")
	case waiting != "":
		return fmt.Errorf("--arg %s has no value", waiting)
	case hasValue:
		f.values[name] = value
	default:
		f.pending[f.set.NArg()] = name
	}
	return nil
}

// takeValues returns args without those that are values of --arg.
func (f *argFlag) takeValues(args []string) (rest []string, err error) {
	for i, name := range f.pending {
		if i >= len(args) {
			return nil, usagef("--arg %s has no value", name)
		}
		f.values[name] = args[i]
	}
	for i, arg := range args {
		if f.pending[i] == "" {
			rest = append(rest, arg)
		}
	}
	return rest, nil
}
