package document

import "fmt"

// Code is the stable reason why a document failed.
type Code string

// The reasons.
const (
	Encrypted   Code = "encrypted"
	NeedsOCR    Code = "needs_ocr"
	Empty       Code = "empty"
	Corrupt     Code = "corrupt"
	Unsupported Code = "unsupported"
	TooLarge    Code = "too_large"
	Canceled    Code = "canceled"
	Embedder    Code = "embedder"
	Crashed     Code = "crashed"
)

// A Failure is an error that ends a document: trying the same thing again would not help.
type Failure struct {
	Code    Code
	Message string // names the cause and the cure
}

// Fail returns a *[Failure].
func Fail(code Code, format string, args ...any) error {
	return &Failure{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (f *Failure) Error() string { return f.Message }
