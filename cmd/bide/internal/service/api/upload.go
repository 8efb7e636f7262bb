package api

import (
	"context"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/ingest"
)

const (
	formOverhead = 1 << 20 // bytes that a form may have beside its file
	maxFilename  = 255     // characters, as on common file systems
	maxID        = 256     // bytes
	lingerTime   = 2 * time.Second
)

func (s *Server) upload(w http.ResponseWriter, r *http.Request) error {
	doc, err := s.receive(w, r)
	if err != nil {
		linger(w, r)
		return err
	}

	// The reply may be held, out of the Pacer's reach; the end of its context releases it.
	ctx, release := context.WithCancel(r.Context())
	defer release()
	defer context.AfterFunc(s.draining, release)()
	result := s.baseURL(r) + "/documents/" + doc.ID + "/result"
	s.jobs.Accepted(w, r.WithContext(ctx), doc.ID, result, func(job *bidehttp.Job[document.Document]) {
		job.Value.Duplicate = doc.Duplicate
		*job = jobOf(job.Value)
	})
	return nil
}

// receive stores the file of a form, durably.
func (s *Server) receive(w http.ResponseWriter, r *http.Request) (document.Document, error) {
	var form uploadForm
	defer func() { form.file.Discard() }()
	if err := s.readForm(w, r, &form); err != nil {
		return document.Document{}, err
	}
	return s.engine.Commit(r.Context(), form.file, form.collectionID, form.path)
}

type uploadForm struct {
	file               *ingest.Upload
	collectionID, path string
}

// readForm spools the file as it comes, since it may come before the collection is known.
func (s *Server) readForm(w http.ResponseWriter, r *http.Request, form *uploadForm) error {
	mediaType, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if mediaType != "multipart/form-data" || params["boundary"] == "" {
		return problemf(http.StatusUnsupportedMediaType, "not_a_form",
			"Send the file as multipart/form-data, as curl -F file=@report.pdf does.")
	}
	if r.ContentLength > s.maxUpload+formOverhead {
		return document.Refuse(document.Oversize,
			"The file is over the limit of %s. Split it, or start the server with a larger --max-upload.",
			humanize.IBytes(uint64(s.maxUpload)))
	}
	body := newPatientBody(w, r, s.maxUpload+formOverhead)
	parts := multipart.NewReader(newFormCleaner(body, params["boundary"]), params["boundary"])
	for {
		part, err := parts.NextPart()
		if err == io.EOF { // not errors.Is: a form that is cut off gives a wrapped EOF
			break
		}
		if err != nil {
			return brokenForm(err)
		}
		if err := s.readPart(part, form); err != nil {
			return err
		}
	}
	if form.file == nil {
		return invalidf(`The form has no part named "file". Send one, as curl -F file=@report.pdf does.`)
	}
	_, err := io.Copy(io.Discard, body) // net/http notices a client that leaves only after its body has ended
	return err
}

func (s *Server) readPart(part *multipart.Part, form *uploadForm) error {
	switch part.FormName() {
	case "file":
		if form.file != nil {
			return invalidf("The form has more than one file. Send each in a request of its own.")
		}
		name, err := cleanFilename(part.FileName())
		if err != nil {
			return err
		}
		if form.file, err = s.engine.Spool(name, part); errors.Is(err, io.ErrUnexpectedEOF) {
			return brokenForm(err)
		}
		return err
	case "collection_id":
		id, err := io.ReadAll(io.LimitReader(part, maxID))
		if err != nil {
			return brokenForm(err)
		}
		form.collectionID = strings.TrimSpace(string(id))
	case "path":
		path, err := io.ReadAll(io.LimitReader(part, formOverhead))
		if err != nil {
			return brokenForm(err)
		}
		if len(path) > 0 {
			form.path, err = document.ParsePath(string(path))
		}
		return err
	default:
		return invalidf("The form has no field %.100q. It takes file, collection_id and path.", part.FormName())
	}
	return nil
}

func brokenForm(err error) error {
	if _, ok := errors.AsType[*bidehttp.Problem](err); ok {
		return err
	}
	return problemf(http.StatusBadRequest, "malformed", "The form is cut off or damaged. Send it again.")
}

// cleanFilename keeps the last element of a path from any system, as text that is safe to store.
func cleanFilename(name string) (string, error) {
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	name = strings.TrimSpace(strings.Map(func(r rune) rune { // this also replaces invalid UTF-8
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, name))
	switch {
	case name == "":
		return "", invalidf(`The part "file" has no file name. With curl, put @ before the path: -F file=@report.pdf.`)
	case utf8.RuneCountInString(name) > maxFilename:
		return "", invalidf("The file's name is over %d characters. Rename it.", maxFilename)
	}
	return name, nil
}

// linger reads on for a moment before a refusal. Many clients listen only once they have sent all,
// and would take the closed connection for a network fault.
func linger(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Expect") != "" { // this one listens, and reading would invite the body
		return
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(lingerTime))
	_, _ = io.Copy(io.Discard, r.Body)
}
