package checks

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/bide/bide/internal/testkit"
)

func TestTheExportedAPIMatchesItsRecord(t *testing.T) {
	exports := goList(t, "{{.Export}}", "-export", "-deps", "./bidehttp")
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(exports[path][0])
	})
	var lines []string
	for _, path := range []string{module, module + "/bidehttp"} {
		pkg, err := compiled.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			lines = append(lines, describe(pkg.Scope().Lookup(name))...)
		}
	}
	testkit.MatchRecord(t, filepath.Join(testkit.Root(), "testdata", "api.txt"), lines)
}

// describe returns a line for an exported object, and one for each of its exported fields and methods.
func describe(object types.Object) (lines []string) {
	add := func(o types.Object, format string, args ...any) {
		if object.Exported() && o.Exported() {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	short := (*types.Package).Name
	named, _ := object.Type().(*types.Named)
	if _, isType := object.(*types.TypeName); !isType {
		add(object, "%s", types.ObjectString(object, short))
		return lines
	}
	if fields, ok := named.Underlying().(*types.Struct); ok {
		add(object, "type %s struct", types.TypeString(named, short))
		for field := range fields.Fields() {
			add(field, "field %s.%s.%s %s", object.Pkg().Name(), object.Name(), field.Name(), types.TypeString(field.Type(), short))
		}
	} else {
		add(object, "%s", types.ObjectString(object, short))
	}
	for method := range named.Methods() {
		add(method, "%s", types.ObjectString(method, short))
	}
	return lines
}
