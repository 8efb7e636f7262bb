package s3

import (
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"net/http"
	"strings"
)

// An object reads from one reply for as long as reading goes straight on, and asks for a range after a seek.
type object struct {
	getRange     func(byteRange string) (*http.Response, error)
	size, offset int64

	body     io.ReadCloser
	bodyAt   int64
	checksum hash.Hash // of the body so far; nil if it is not to be verified
	want     string
}

func newObject(
	res *http.Response, verify bool, getRange func(string) (*http.Response, error),
) (io.ReadSeekCloser, error) {
	if res.ContentLength < 0 {
		res.Body.Close()
		return nil, errors.New("S3 did not give the object's length")
	}
	o := &object{getRange: getRange, size: res.ContentLength, body: res.Body, want: res.Header.Get(checksumHeader)}
	if verify && o.want != "" && !strings.Contains(o.want, "-") { // with a dash, it is a checksum of parts' checksums
		o.checksum = crc32.NewIEEE()
	}
	return o, nil
}

func (o *object) Read(p []byte) (int, error) {
	if o.offset >= o.size {
		return 0, io.EOF
	}
	if o.offset != o.bodyAt {
		res, err := o.getRange(fmt.Sprintf("bytes=%d-", o.offset))
		if err != nil {
			return 0, err
		}
		if res.ContentLength != o.size-o.offset {
			res.Body.Close()
			return 0, errors.New("S3 did not send the range that was asked for")
		}
		o.body.Close()
		o.body, o.bodyAt, o.checksum = res.Body, o.offset, nil
	}
	n, err := o.body.Read(p)
	o.offset += int64(n)
	o.bodyAt = o.offset
	if o.checksum != nil {
		o.checksum.Write(p[:n])
		if o.offset == o.size && encodeChecksum(o.checksum) != o.want {
			return 0, errors.New("the object from S3 does not match its checksum")
		}
	}
	return n, err
}

func (o *object) Seek(offset int64, whence int) (int64, error) {
	switch whence {
	case io.SeekCurrent:
		offset += o.offset
	case io.SeekEnd:
		offset += o.size
	}
	if offset < 0 {
		return 0, errors.New("seeking before the start of an object")
	}
	o.offset = offset
	return offset, nil
}

func (o *object) Close() error { return o.body.Close() }
