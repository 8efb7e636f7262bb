package s3

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// settings are the parameters of an s3:// URL. Their names are those of the Go Cloud Development Kit, which many
// other programs share.
type settings struct {
	bucket, prefix string

	region, endpoint                              string
	pathStyle, noTLS, accelerate, dualStack, fips bool

	anonymous                                bool
	profile                                  string
	role, roleSession, externalID, tokenFile string
	roleDuration                             time.Duration

	encryption, kmsKey string
	sendChecksum       string // whenSupported, whenRequired, or "" for what the environment says
	verifyChecksum     string
	retryTokens        uint64
}

const (
	whenSupported = "when_supported"
	whenRequired  = "when_required"
)

func parse(u *url.URL) (settings, error) {
	s := settings{bucket: u.Host}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return s, err
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if err := s.set(name, query.Get(name)); err != nil {
			return s, fmt.Errorf("the parameter %q: %w", name, err)
		}
	}
	switch {
	case s.bucket == "":
		err = errors.New("it names no bucket")
	case strings.HasSuffix(s.bucket, "--x-s3"), strings.HasSuffix(s.bucket, "--op-s3"):
		err = errors.New("directory buckets and Outposts are not supported: use a general purpose bucket")
	case s.role == "" && (cmp.Or(s.roleSession, s.externalID, s.tokenFile) != "" || s.roleDuration != 0):
		err = errors.New("role_session_name, role_external_id, role_duration and web_identity_token_file need role")
	case s.role != "" && s.anonymous:
		err = errors.New("role cannot go with anonymous")
	case s.tokenFile != "" && s.externalID != "":
		err = errors.New("role_external_id cannot go with web_identity_token_file")
	case s.accelerate && (s.endpoint != "" || s.pathStyle || s.fips):
		err = errors.New("accelerate cannot go with endpoint, use_path_style or fips")
	case s.endpoint != "" && (s.dualStack || s.fips):
		err = errors.New("dualstack and fips choose among Amazon's addresses, so they cannot go with endpoint")
	}
	return s, err
}

func (s *settings) set(name, value string) (err error) {
	texts := map[string]*string{
		"region": &s.region, "endpoint": &s.endpoint, "profile": &s.profile, "kmskeyid": &s.kmsKey,
		"role": &s.role, "role_session_name": &s.roleSession, "role_external_id": &s.externalID,
		"web_identity_token_file": &s.tokenFile,
	}
	switches := map[string]*bool{
		"use_path_style": &s.pathStyle, "s3ForcePathStyle": &s.pathStyle, "hostname_immutable": &s.pathStyle,
		"disable_https": &s.noTLS, "accelerate": &s.accelerate, "dualstack": &s.dualStack, "fips": &s.fips,
		"anonymous": &s.anonymous,
	}
	switch {
	case texts[name] != nil:
		*texts[name] = value
	case switches[name] != nil:
		on, err := strconv.ParseBool(value)
		if err != nil {
			return errors.New("it must be true or false")
		}
		*switches[name] = *switches[name] || on
	case name == "prefix":
		if s.prefix = value; strings.Contains(value, "../") || strings.ContainsFunc(value, unicode.IsControl) {
			err = errors.New(`it cannot hold "../" or a control character`)
		}
	case name == "role_duration":
		s.roleDuration, err = time.ParseDuration(value)
	case name == "rate_limiter_capacity":
		s.retryTokens, err = strconv.ParseUint(value, 10, 31)
	case name == "ssetype":
		s.encryption, err = oneOf(value, "AES256", "aws:kms", "aws:kms:dsse", "aws:fsx")
	case name == "request_checksum_calculation":
		s.sendChecksum, err = oneOf(value, whenSupported, whenRequired)
	case name == "response_checksum_validation":
		s.verifyChecksum, err = oneOf(value, whenSupported, whenRequired)
	case name == "awssdk":
		_, err = oneOf(value, "v2", "2")
	case name == "key":
		err = errors.New("it would store every file under one name: use prefix")
	default:
		err = errors.New("it is unknown")
	}
	return err
}

func oneOf(value string, choices ...string) (string, error) {
	for _, choice := range choices {
		if strings.EqualFold(value, choice) {
			return choice, nil
		}
	}
	return "", fmt.Errorf("it must be one of %s", strings.Join(choices, ", "))
}
