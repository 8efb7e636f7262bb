package s3

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// isolate hides this machine's AWS settings and metadata service, and then sets the given NAME=value pairs.
func isolate(t *testing.T, variables ...string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
			os.Unsetenv(name)
		}
	}
	empty := write(t, "")
	own := []string{"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE=" + empty, "AWS_SHARED_CREDENTIALS_FILE=" + empty}
	for _, variable := range append(own, variables...) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

var keys = []string{"AWS_ACCESS_KEY_ID=VARIABLE", "AWS_SECRET_ACCESS_KEY=secret"}

func write(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func put(t *testing.T, b *Bucket, content string) error {
	file, err := os.Open(write(t, content))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	return b.Put(t.Context(), "key", file)
}

type server func(*http.Request) (*http.Response, error)

func (s server) Do(r *http.Request) (*http.Response, error) { return s(r) }

func reply(status int, body string) *http.Response {
	return &http.Response{
		StatusCode: status, Header: http.Header{}, ContentLength: int64(len(body)), Body: io.NopCloser(strings.NewReader(body)),
	}
}

// open returns a bucket whose requests go to s, whatever their address.
func open(t *testing.T, location string, s server) *Bucket {
	t.Helper()
	u, _ := url.Parse(location)
	b, err := Open(t.Context(), u)
	if err != nil {
		t.Fatal(err)
	}
	b.client = s
	return b
}

// sent returns the request with which the bucket at location stores a file.
func sent(t *testing.T, location string) (request *http.Request) {
	t.Helper()
	if err := put(t, open(t, location, func(r *http.Request) (*http.Response, error) {
		request = r
		return reply(http.StatusOK, ""), nil
	}), "123456789"); err != nil {
		t.Fatal(err)
	}
	return request
}

func TestAddresses(t *testing.T) {
	profile := "AWS_CONFIG_FILE=" + write(t, "[default]\nregion=eu-north-1\nuse_fips_endpoint=true\n"+
		"[profile own]\nservices=own\naws_access_key_id=a\naws_secret_access_key=b\n"+
		"[services own]\ns3 =\n  endpoint_url = http://own.test\n")
	for _, c := range []struct{ location, variable, want string }{
		{"docs?region=eu-west-1", "", "https://docs.s3.eu-west-1.amazonaws.com/key"},
		{"docs?awssdk=v2", "AWS_REGION=cn-north-1", "https://docs.s3.cn-north-1.amazonaws.com.cn/key"},
		{"my.docs?region=us-east-1", "", "https://s3.us-east-1.amazonaws.com/my.docs/key"},
		{"docs?region=us-east-2&s3ForcePathStyle=1&disable_https=true", "", "http://s3.us-east-2.amazonaws.com/docs/key"},
		{"docs?region=us-east-2&fips=true&dualstack=true", "", "https://docs.s3-fips.dualstack.us-east-2.amazonaws.com/key"},
		{"docs?region=us-east-2&accelerate=true", "", "https://docs.s3-accelerate.amazonaws.com/key"},
		{"docs", profile, "https://docs.s3-fips.eu-north-1.amazonaws.com/key"},
		{"docs?profile=own", profile, "http://docs.own.test/key"},
		{"docs?endpoint=https://s3.test/", "", "https://docs.s3.test/key"},
		{"docs?endpoint=https://s3.test&hostname_immutable=true", "", "https://s3.test/docs/key"},
		{"docs?endpoint=http://s3.test/a&use_path_style=true&prefix=b+c%2B/", "", "http://s3.test/a/docs/b%20c%2B/key"},
		{"docs", "AWS_ENDPOINT_URL_S3=http://127.0.0.1:9000", "http://127.0.0.1:9000/docs/key"},
		{"docs", "AWS_ENDPOINT_URL=http://all.test", "http://docs.all.test/key"},
	} {
		t.Run(c.location, func(t *testing.T) {
			isolate(t, append(strings.Fields(c.variable), keys...)...)
			if got := sent(t, "s3://"+c.location).URL.String(); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestHeaders(t *testing.T) {
	isolate(t, keys...)
	for _, c := range []struct{ query, header, want string }{
		{"ssetype=aes256", "X-Amz-Server-Side-Encryption", "AES256"},
		{"ssetype=aws:kms&kmskeyid=k1", "X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id", "k1"},
		{"", checksumHeader, "y/Q5Jg=="}, // CRC-32's check value
		{"request_checksum_calculation=when_required", checksumHeader, ""},
		{"anonymous=true", "Authorization", ""},
	} {
		if got := sent(t, "s3://docs?region=eu-west-1&"+c.query).Header.Get(c.header); got != c.want {
			t.Errorf("%s: %s is %q, want %q", c.query, c.header, got, c.want)
		}
	}
}

func TestWhatCannotBeObeyedIsRefusedByName(t *testing.T) {
	isolate(t, keys...)
	for query, want := range map[string]string{
		"": "region", "regoin=a": "regoin", "key=a": `"key"`, "awssdk=v1": "awssdk", "ssetype=rot13": "ssetype",
		"fips=maybe": "fips", "role_duration=1h": "need role", "role=arn:a&anonymous=1": "anonymous",
		"prefix=../": "prefix", "endpoint=s3.test:9000": "endpoint", "endpoint=http://s3.test&fips=1": "fips",
		"profile=absent": "absent",
	} {
		_, err := Open(t.Context(), &url.URL{Scheme: "s3", Host: "docs", RawQuery: query})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q in it", query, err, want)
		}
	}
}

func TestCredentials(t *testing.T) {
	// The issuer plays STS and a container's agent. It names each key for what it was asked.
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const expiry = "2100-01-01T00:00:00Z"
		action := r.FormValue("Action")
		if action == "" {
			fmt.Fprintf(w, `{"AccessKeyId":"CONTAINER","SecretAccessKey":"s","Token":"t","Expiration":%q}`, expiry)
			return
		}
		key := strings.Join([]string{r.FormValue("RoleArn"), r.FormValue("RoleSessionName"),
			r.FormValue("ExternalId") + r.FormValue("WebIdentityToken"), r.FormValue("DurationSeconds")}, "_")
		fmt.Fprintf(w, "<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>%[2]s</AccessKeyId>"+
			"<SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken><Expiration>%[3]s</Expiration>"+
			"</Credentials></%[1]sResult></%[1]sResponse>", action, key, expiry)
	}))
	defer issuer.Close()
	files := []string{
		"AWS_SHARED_CREDENTIALS_FILE=" + write(t, "[default]\naws_access_key_id=FILE\naws_secret_access_key=s\n"),
		"AWS_CONFIG_FILE=" + write(t, "[profile work]\nrole_arn=arn:work\nrole_session_name=me\nsource_profile=default\n"),
	}
	token := write(t, "jwt")
	for _, c := range []struct {
		variables   []string
		query, want string
	}{
		{keys, "", "VARIABLE"},
		{files, "", "FILE"},
		{files, "profile=work", "arn:work_me__900"},
		{keys, "role=arn:r&role_session_name=me&role_external_id=x&role_duration=1h", "arn:r_me_x_3600"},
		{nil, "role=arn:r&role_session_name=me&web_identity_token_file=" + url.QueryEscape(token), "arn:r_me_jwt_"},
		{[]string{"AWS_ROLE_ARN=arn:pod", "AWS_ROLE_SESSION_NAME=me", "AWS_WEB_IDENTITY_TOKEN_FILE=" + token}, "", "arn:pod_me_jwt_"},
		{[]string{"AWS_CONTAINER_CREDENTIALS_FULL_URI=" + issuer.URL}, "", "CONTAINER"},
	} {
		t.Run(c.want, func(t *testing.T) {
			isolate(t, append([]string{"AWS_ENDPOINT_URL_STS=" + issuer.URL}, c.variables...)...)
			got := sent(t, "s3://docs?region=eu-west-1&"+c.query).Header.Get("Authorization")
			if !strings.Contains(got, "Credential="+c.want+"/") || !strings.Contains(got, "/eu-west-1/s3/") {
				t.Errorf("signed with %s", got)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	isolate(t, keys...)
	for _, c := range []struct {
		query, code      string
		status, attempts int
	}{
		{"", "NoSuchKey", 404, 1},
		{"", "NoSuchBucket", 404, 1},
		{"", "AccessDenied", 403, 1},
		{"", "SlowDown", 503, 3},
		{"rate_limiter_capacity=1", "InternalError", 500, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			attempts := 0
			_, err := open(t, "s3://docs?region=eu-west-1&"+c.query, func(*http.Request) (*http.Response, error) {
				attempts++
				return reply(c.status, "<Error><Code>"+c.code+"</Code></Error>"), nil
			}).Get(t.Context(), "key")
			missing := errors.Is(err, fs.ErrNotExist)
			if !strings.Contains(fmt.Sprint(err), c.code) || attempts != c.attempts || missing != (c.code == "NoSuchKey") {
				t.Errorf("%s: got %v after %d attempts; missing is %t", c.code, err, attempts, missing)
			}
		})
	}
}

func TestChecksumIsVerifiedOnRequest(t *testing.T) {
	isolate(t, keys...)
	for body, intact := range map[string]bool{"123456789": true, "123456780": false} {
		const location = "s3://docs?region=eu-west-1&response_checksum_validation=when_supported"
		object, err := open(t, location, func(*http.Request) (*http.Response, error) {
			res := reply(http.StatusOK, body)
			res.Header.Set(checksumHeader, "y/Q5Jg==")
			return res, nil
		}).Get(t.Context(), "key")
		if err != nil {
			t.Fatal(err)
		}
		if _, err := io.ReadAll(object); (err == nil) != intact {
			t.Errorf("%s: got %v", body, err)
		}
		object.Close()
	}
}

func TestOnlyAStallEndsATransfer(t *testing.T) {
	isolate(t, keys...)
	const slow = maxStall - time.Second
	for _, sends := range []string{"abc", "ab"} {
		synctest.Test(t, func(t *testing.T) {
			b := open(t, "s3://docs?region=eu-west-1", func(r *http.Request) (*http.Response, error) {
				if r.Method == http.MethodPut {
					for range sends {
						time.Sleep(slow)
						_, _ = r.Body.Read(make([]byte, 1))
					}
					if sends == "ab" {
						<-r.Context().Done()
					}
					return reply(http.StatusOK, ""), r.Context().Err()
				}
				out, in := io.Pipe()
				go func() {
					for _, letter := range sends {
						time.Sleep(slow)
						fmt.Fprintf(in, "%c", letter)
					}
					<-r.Context().Done()
					in.CloseWithError(r.Context().Err())
				}()
				return &http.Response{StatusCode: http.StatusOK, ContentLength: 3, Body: out}, nil
			})
			var want error
			if sends == "ab" {
				want = errStalled
			}
			if err := put(t, b, "abc"); !errors.Is(err, want) {
				t.Errorf("putting %s: got %v, want %v", sends, err, want)
			}
			object, err := b.Get(t.Context(), "key")
			if err != nil {
				t.Fatal(err)
			}
			defer object.Close()
			time.Sleep(time.Hour) // the reader's own pause
			if got, err := io.ReadAll(object); string(got) != sends || !errors.Is(err, want) {
				t.Errorf("got %q, %v; want %q, %v", got, err, sends, want)
			}
		})
	}
}
