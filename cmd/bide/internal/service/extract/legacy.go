package extract

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// successors maps each format that is read through LibreOffice to the one it is converted to.
var successors = map[string]string{"doc": "docx", "rtf": "docx", "ppt": "pptx", "xls": "xlsx"}

// officeSettings keep a document from running macros, and from pulling in the files or addresses
// that it links to.
const officeSettings = `<?xml version="1.0" encoding="UTF-8"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Security/Scripting">
<prop oor:name="DisableMacrosExecution"><value>true</value></prop>
<prop oor:name="BlockUntrustedRefererLinks"><value>true</value></prop>
</item>
</oor:items>`

func (r *reader) readLegacy(format string, src source) error {
	if format == "rtf" && !closesRTF(src) {
		return corrupt(format, "its end is missing")
	}
	successor := successors[format]
	office, found := findLibreOffice()
	if !found {
		return document.Fail(document.Unsupported,
			"Reading %s files needs LibreOffice. Install it on the server (apt install libreoffice, or brew "+
				"install libreoffice) and retry, or save the file as %s or PDF.",
			strings.ToUpper(format), strings.ToUpper(successor))
	}

	// A profile of its own keeps this conversion from being handed to a LibreOffice that is running.
	profile := filepath.Join(r.Scratch, "profile")
	in, out := filepath.Join(r.Scratch, "file."+format), filepath.Join(r.Scratch, "file."+successor)
	if err := os.Mkdir(r.Scratch, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(r.Scratch)
	if err := errors.Join(
		create(in, io.NewSectionReader(src, 0, src.Size())),
		create(filepath.Join(profile, "user", "registrymodifications.xcu"), strings.NewReader(officeSettings)),
	); err != nil {
		return err
	}
	profileURL := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(profile), "/")}
	cmd := exec.Command(office, "-env:UserInstallation="+profileURL.String(), "--headless", "--norestore",
		"--convert-to", successor, "--outdir", r.Scratch, in)
	cmd.Env = append(os.Environ(), "TMPDIR="+r.Scratch)
	tether(cmd)
	_ = cmd.Run() // LibreOffice's exit code does not say whether it converted the file

	err := withFile(out, func(converted source) error { return r.read(successor, converted) })
	if errors.Is(err, fs.ErrNotExist) {
		return document.Fail(document.Corrupt,
			"LibreOffice could not convert the %s file: it is damaged, or LibreOffice is installed without "+
				"Writer, Impress or Calc. Install those and retry, or save the file as %s or PDF.",
			strings.ToUpper(format), strings.ToUpper(successor))
	}
	if format == "rtf" && !r.hasEquations {
		r.checkRTFEquations(in)
	}
	return err
}

// checkRTFEquations is for a file that came out with no equations. Without its Math component,
// LibreOffice drops them and says nothing.
func (r *reader) checkRTFEquations(path string) {
	if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(`\moMath`)) {
		r.warn("Skipped the equations. Install LibreOffice Math on the server and read the document again (bide " +
			"retry --reread), or save the file as DOCX.")
	}
}

func findLibreOffice() (path string, found bool) {
	for _, name := range []string{
		"soffice", "libreoffice",
		"/Applications/LibreOffice.app/Contents/MacOS/soffice",
		`C:\Program Files\LibreOffice\program\soffice.com`,
	} {
		if path, err := exec.LookPath(name); err == nil {
			return path, true
		}
	}
	return "", false
}

// closesRTF reports whether an RTF file ends with its closing brace.
func closesRTF(src source) bool {
	return bytes.HasSuffix(bytes.TrimRight(readEnd(src, 4096), "\x00\x1a \t\r\n"), []byte("}"))
}

func create(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Close())
}
