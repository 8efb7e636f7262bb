package extract

import (
	"errors"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

var errNoOffice = errors.New("LibreOffice is not installed")

// officeSettings keep a document from running macros, and from pulling in the files or addresses
// that it links to. They have every formula of a workbook worked out afresh.
const officeSettings = `<?xml version="1.0" encoding="UTF-8"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Security/Scripting">
<prop oor:name="DisableMacrosExecution"><value>true</value></prop>
<prop oor:name="BlockUntrustedRefererLinks"><value>true</value></prop>
</item>
<item oor:path="/org.openoffice.Office.Calc/Content/Update"><prop oor:name="Link"><value>1</value></prop></item>
<item oor:path="/org.openoffice.Office.Calc/Formula/Load"><prop oor:name="OOXMLRecalcMode"><value>0</value></prop></item>
</oor:items>`

// convert has LibreOffice save src in another format, and passes the result to use. If LibreOffice
// cannot, the error is [os.ErrNotExist].
func (r *reader) convert(src source, from, to string, use func(source) error) error {
	office, found := findLibreOffice()
	if !found {
		return errNoOffice
	}

	// A profile of its own keeps this conversion from being handed to a LibreOffice that is running.
	profile := filepath.Join(r.Scratch, "profile")
	in, out := filepath.Join(r.Scratch, "in", "file."+from), filepath.Join(r.Scratch, "file."+to)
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
		"--convert-to", to, "--outdir", r.Scratch, in)
	cmd.Env = append(os.Environ(), "TMPDIR="+r.Scratch)
	tether(cmd)
	_ = cmd.Run() // LibreOffice's exit code does not say whether it converted the file
	return withFile(out, use)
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
