package bidehttp

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/json"
	"sync"
)

// A position is how far one wait has come. It travels as the Version of the readings, so that any number
// of waits can use one source.
type position struct {
	Value string `json:"v,omitempty"` // digest of the last body that gave a value
	Place []byte `json:"p,omitempty"` // a sealed place; empty for the source's own endpoint

	// What that place has said so far.
	Tag       validator `json:"t,omitzero"`
	Answered  bool      `json:"a,omitempty"`
	Accepted  bool      `json:"c,omitempty"` // it has answered 202
	GraceEnds int64     `json:"g,omitempty"` // in Unix milliseconds; see graceForNewJob
}

// A validator is an entity tag, which means something only to the URL that gave it.
type validator struct {
	Tag string `json:"t"`
	URL string `json:"u"` // its digest
}

// A place is where a reply has sent a wait on to.
type place struct {
	URL        string
	Operation  bool   // the body says when the job is done, and not the status code
	ResultURL  string // where an operation's result will be
	SameMethod bool   // the request is to be repeated there, and not replaced by a GET
}

// sealer encrypts places: a URL may hold a token, and callers log and store versions. So a version that
// another process made resumes at the source's own endpoint.
var sealer = sync.OnceValue(func() cipher.AEAD {
	key := make([]byte, 16)
	rand.Read(key)
	block, _ := aes.NewCipher(key) // these fail only for other sizes and ciphers
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
})

// locate returns the position that a version stands for, and the endpoint to poll there.
func locate(first Endpoint, version string) (Endpoint, position) {
	var p position
	if json.Unmarshal([]byte(version), &p) != nil || p.Place == nil {
		return first, p
	}
	var to place
	if text, err := sealer().Open(nil, nil, p.Place, nil); err != nil || json.Unmarshal(text, &to) != nil {
		return first, position{Value: p.Value}
	}
	return first.at(to), p
}

func (p position) moveTo(to place) position {
	text, _ := json.Marshal(to) // of plain fields, so it cannot fail
	return position{Value: p.Value, Place: sealer().Seal(nil, nil, text, nil)}
}

func (p position) version() string {
	text, _ := json.Marshal(p) // likewise
	return string(text)
}

// digest returns a short text that differs for different contents.
func digest(content []byte) string { return entityTag(content)[len(`W/"`):][:20] }
