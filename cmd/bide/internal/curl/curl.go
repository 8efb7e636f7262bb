// Package curl gives -H, -d, --cacert, --cert and --key the meanings that they have in curl, and
// takes headers from a command.
package curl

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// FormType is the Content-Type of -d, unless a header names another.
const FormType = "application/x-www-form-urlencoded"

// maxData is far above the size of any request that is worth repeating or holding in memory.
const maxData = 64 << 20

// Header parses lines of the form "Name: value". Its error quotes none, since they may be secrets.
func Header(lines []string) (http.Header, error) {
	header := http.Header{}
	for _, line := range lines {
		name, value, ok := strings.Cut(line, ":")
		value = strings.TrimSpace(value)
		if !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, errors.New("each header must be 'Name: value', on one line")
		}
		header.Add(name, value)
	}
	return header, nil
}

// Data joins the values of -d with "&". A value of @FILE, or @- for stdin, is that file without its
// line breaks.
func Data(values []string, stdin io.Reader) ([]byte, error) {
	parts := make([][]byte, len(values))
	for i, value := range values {
		parts[i] = []byte(value)
		if path, isFile := strings.CutPrefix(value, "@"); isFile {
			var err error
			if parts[i], err = readData(path, stdin); err != nil {
				return nil, err
			}
		}
	}
	return bytes.Join(parts, []byte("&")), nil
}

func readData(path string, from io.Reader) ([]byte, error) {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		from = file
	}
	data, err := io.ReadAll(io.LimitReader(from, maxData+1))
	switch {
	case len(data) > maxData:
		return nil, fmt.Errorf("%s is over the limit of %d MiB", path, maxData>>20)
	case bytes.IndexByte(data, 0) >= 0: // without its line breaks it would be damaged
		return nil, fmt.Errorf("%s is binary or UTF-16; save it as UTF-8 text", path)
	}
	return []byte(strings.NewReplacer("\r", "", "\n", "").Replace(string(trimBOM(data)))), err
}

func trimBOM(text []byte) []byte { return bytes.TrimPrefix(text, []byte("\uFEFF")) }

// TLS returns the settings for these PEM files, any of which may be "". The authorities in caFile
// replace the system's, and certFile may hold its own key.
func TLS(caFile, certFile, keyFile string) (*tls.Config, error) {
	config := &tls.Config{}
	if caFile != "" {
		pem, err := readPEM("--cacert", caFile)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--cacert: %s holds no certificate", caFile)
		}
	}
	if certFile == "" && keyFile != "" {
		return nil, errors.New("--key needs --cert")
	}
	if certFile == "" {
		return config, nil
	}
	cert, certErr := readPEM("--cert", certFile)
	key, keyErr := readPEM("--key", cmp.Or(keyFile, certFile))
	if err := cmp.Or(certErr, keyErr); err != nil {
		return nil, err
	}
	if bytes.Contains(key, []byte("ENCRYPTED")) {
		return nil, errors.New("--key: the key has a passphrase; remove it with 'openssl pkey'")
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, fmt.Errorf("--cert and --key: %w", err)
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}

func readPEM(flag, path string) ([]byte, error) {
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	if !bytes.Contains(pem, []byte("-----BEGIN")) {
		return nil, fmt.Errorf("%s: %s is not in PEM format", flag, path)
	}
	return trimBOM(pem), nil
}
