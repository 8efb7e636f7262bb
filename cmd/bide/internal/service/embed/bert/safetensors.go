package bert

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

// A tensorFile reads a safetensors file: the length of a JSON header, the header, and the tensors' bytes.
// It keeps its first error, after which it gives nothing.
type tensorFile struct {
	data   *io.SectionReader // nil if tensors are only to be looked for in the header
	header map[string]struct {
		DType   string
		Shape   []int
		Offsets [2]int64 `json:"data_offsets"`
	}
	err error
}

// maxHeader is a hundred times the header of a large BERT.
const maxHeader = 4 << 20

// readHeader reads the start of a file, and returns the offset of the tensors' bytes.
func readHeader(file io.Reader) (f *tensorFile, end int64, err error) {
	var length int64
	if err := binary.Read(file, binary.LittleEndian, &length); err != nil || length < 0 || length > maxHeader {
		return nil, 0, errors.New("it is not a safetensors file (after a git clone, run git lfs pull)")
	}
	f = new(tensorFile)
	if err := json.NewDecoder(io.LimitReader(file, length)).Decode(&f.header); err != nil {
		return nil, 0, fmt.Errorf("its header is damaged: %w", err)
	}
	return f, 8 + length, nil
}

// reading reports whether tensors are given.
func (f *tensorFile) reading() bool { return f.data != nil && f.err == nil }

// find returns the bytes of a float32 tensor.
func (f *tensorFile) find(name string, shape ...int) *io.SectionReader {
	t, ok := f.header[name]
	if !ok {
		t, ok = f.header["bert."+name] // as saved along with a task's head
	}
	size := int64(4)
	for _, n := range shape {
		size *= int64(n)
	}
	switch {
	case f.err != nil:
	case !ok:
		f.err = fmt.Errorf("it has no tensor %s", name)
	case t.DType != "F32":
		f.err = fmt.Errorf("its weights are %q, not float32: %w", t.DType, errors.ErrUnsupported)
	case !slices.Equal(t.Shape, shape) || t.Offsets[1]-t.Offsets[0] != size:
		f.err = fmt.Errorf("%s has shape %v, but the configuration calls for %v", name, t.Shape, shape)
	case f.data == nil:
	case size < 0 || t.Offsets[0] < 0 || t.Offsets[1] > f.data.Size():
		f.err = errors.New("it is cut short")
	default:
		return io.NewSectionReader(f.data, t.Offsets[0], size)
	}
	return nil
}

// appendTensor appends the values of a float32 tensor to dst.
func (f *tensorFile) appendTensor(dst []float32, name string, shape ...int) []float32 {
	tensor := f.find(name, shape...)
	if tensor == nil {
		return dst
	}
	n := int(tensor.Size() / 4)
	dst = slices.Grow(dst, n)[:len(dst)+n]
	f.err = readFloats(dst[len(dst)-n:], tensor, 0, make([]byte, min(4*n, 64<<10)))
	return dst
}

// readFloats fills dst from the index-th value of tensor on, a buffer at a time.
func readFloats(dst []float32, tensor io.ReaderAt, index int, buffer []byte) error {
	for part := range slices.Chunk(dst, len(buffer)/4) {
		if _, err := tensor.ReadAt(buffer[:4*len(part)], 4*int64(index)); err != nil {
			return err
		}
		for i := range part {
			part[i] = math.Float32frombits(binary.LittleEndian.Uint32(buffer[4*i:]))
		}
		index += len(part)
	}
	return nil
}
