package openai

import (
	"encoding/base64"
	"net/url"
	"strings"
)

// telling is how many bytes of a secret, in a row, must not be shown. Servers quote keys cut short, escaped or with
// the middle left out, so looking for the whole is not enough.
const telling = 8

// secrets are the credentials that a client sends.
type secrets []string

func secretsOf(base *url.URL, key string) secrets {
	s := secrets{key, url.QueryEscape(key), strings.ReplaceAll(key, "/", `\/`)}
	if password, ok := base.User.Password(); ok {
		s = append(s, password, base64.StdEncoding.EncodeToString([]byte(base.User.Username()+":"+password)))
	}
	for name, values := range base.Query() {
		for _, value := range values {
			if name != "api-version" && len(value) >= telling { // a short one is a setting, not a key
				s = append(s, value)
			}
		}
	}
	return s
}

// mask replaces each stretch of text that is a secret, or a telling part of one.
func (s secrets) mask(text string) string {
	hidden := make([]bool, len(text))
	for _, secret := range s {
		n := min(len(secret), telling)
		for i := 0; n > 0 && i+n <= len(text); i++ {
			if strings.Contains(secret, text[i:i+n]) {
				for j := range n {
					hidden[i+j] = true
				}
			}
		}
	}
	var masked strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			masked.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			masked.WriteString("***")
		}
	}
	return masked.String()
}
