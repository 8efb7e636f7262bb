// Package pdfium reads what a PDF holds, through PDFium's C interface.
//
// go-pdfium hosts the WebAssembly module, but its wrappers allocate inside the module for every result
// and name every object by a UUID. That is too slow to measure each character, so this package calls the
// module's exports itself.
package pdfium

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"unicode/utf16"

	host "github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly/imports"
)

// A word is an argument or a result in C: a number, a truth value or a pointer.
type word = uint64

type function interface {
	CallWithStack(context.Context, []uint64) error
}

// An instance calls one running copy of PDFium. After a failure every call returns 0, so that callers
// need check err only when they are done.
type instance struct {
	export    func(name string) function
	view      func(offset, size uint32) ([]byte, bool)
	stream    func(size int64, file io.ReadSeeker) (access *uint64, id *uint32, err error)
	functions map[string]function
	stack     [8]word
	out       word // room in the module's memory for small results
	err       error
}

const outSize = 256

func attach(running host.Pdfium) (*instance, error) {
	inner, ok := running.GetImplementation().(interface {
		CreateFileAccessReader(int64, io.ReadSeeker) (*uint64, *uint32, error)
	})
	if !ok {
		return nil, errors.New("the PDF engine is not WebAssembly")
	}
	// The field is exported, but its type is internal to go-pdfium and cannot be named here.
	module := imports.NewModule(nil)
	reflect.ValueOf(&module).Elem().Set(reflect.ValueOf(inner).Elem().FieldByName("Module"))
	in := &instance{
		export:    func(name string) function { return module.ExportedFunction(name) },
		view:      module.Memory().Read,
		stream:    inner.CreateFileAccessReader,
		functions: map[string]function{},
	}
	in.out = in.allocate(outSize)
	return in, in.err
}

// call returns the result of a function, which for a float is its bits.
func (in *instance) call(name string, args ...word) word {
	if in.err != nil {
		return 0
	}
	f := in.functions[name]
	if f == nil {
		f = in.export(name)
		in.functions[name] = f
	}
	copy(in.stack[:], args)
	if err := f.CallWithStack(context.Background(), in.stack[:]); err != nil {
		in.err = fmt.Errorf("%s: %w", name, err)
		return 0
	}
	return word(uint32(in.stack[0]))
}

func (in *instance) is(name string, args ...word) bool { return in.call(name, args...) != 0 }

// count is for functions that return a number of things, or -1.
func (in *instance) count(name string, args ...word) word {
	return word(max(int32(in.call(name, args...)), 0))
}

func (in *instance) float(name string, args ...word) float64 {
	return float64(math.Float32frombits(uint32(in.call(name, args...))))
}

func (in *instance) allocate(size word) word {
	at := in.call("malloc", max(size, 1))
	if at == 0 && in.err == nil {
		in.err = ErrMemory
	}
	return at
}

// memory returns a view of the module's memory, which is valid until the next call.
func (in *instance) memory(at, size word) []byte {
	if in.err != nil {
		return nil
	}
	view, _ := in.view(uint32(at), uint32(size))
	return view
}

// outFloat and outDouble read the nth value that a call has left at in.out.
func (in *instance) outFloat(n word) float64 {
	return float64(math.Float32frombits(in.outInt(n)))
}

func (in *instance) outDouble(n word) float64 {
	return math.Float64frombits(uint64(in.outInt(2*n+1))<<32 | uint64(in.outInt(2*n)))
}

func (in *instance) outInt(n word) uint32 {
	if view := in.memory(in.out+4*n, 4); view != nil {
		return binary.LittleEndian.Uint32(view)
	}
	return 0
}

// key puts a short C string at in.out.
func (in *instance) key(name string) word {
	copy(in.memory(in.out, outSize), name+"\x00")
	return in.out
}

// fetch calls fill twice, as PDFium's getters want: to learn a size, and to fill a buffer of it.
func (in *instance) fetch(fill func(buffer, size word) word) []byte {
	size := fill(0, 0)
	if size == 0 {
		return nil
	}
	buffer := in.allocate(size)
	defer in.call("free", buffer)
	fill(buffer, size)
	return append([]byte(nil), in.memory(buffer, size)...)
}

// contents fetches from a function whose last arguments are a buffer, its size and where to put the size needed.
func (in *instance) contents(name string, args ...word) []byte {
	return in.fetch(func(buffer, size word) word {
		if !in.is(name, append(args, buffer, size, in.out)...) {
			return 0
		}
		return word(in.outInt(0))
	})
}

// text fetches UTF-16 from a function whose last arguments are a buffer and its size.
func (in *instance) text(name string, args ...word) string {
	data := in.fetch(func(buffer, size word) word { return in.call(name, append(args, buffer, size)...) })
	units := make([]uint16, max(len(data)/2-1, 0)) // without the terminator
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}
