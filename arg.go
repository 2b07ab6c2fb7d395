package volsim

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/volsim/volsim/internal/spelling"
	"github.com/volsim/volsim/sim"
)

// MaxBufferBytes limits the buffers of one launch together. Each is also limited to sim.MaxObjectBytes.
const MaxBufferBytes = 16 << 30

// Arg is a kernel's argument, or the value of a device variable.
type Arg struct {
	sim.Arg
	Element Element
	Spec    string // that it was made from, if any
}

// Number is a Go type that is also an Element.
type Number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// Buffer passes a pointer to data, which the kernel reads and writes in place.
func Buffer[T Number](data []T) Arg {
	var one T = 1
	size := int(unsafe.Sizeof(one))
	element := I8
	if one/2 != 0 {
		element = F32
	} else if -one > 0 {
		element = U8
	}
	for element.Size() < size {
		element++
	}
	return Arg{Kind: sim.BufferArg, Bytes: unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), size*len(data)), Element: element}
}

// Value passes a scalar, or a vector's or struct's numbers, by value.
func Value[T Number](numbers ...T) Arg {
	arg := Buffer(slices.Clone(numbers))
	arg.Kind = sim.ValueArg
	return arg
}

// SharedBuffer passes a pointer to that much of each group's shared memory.
func SharedBuffer(bytes int) Arg { return Arg{Kind: sim.SharedArg, Shared: bytes} }

// ArgLimits say what ParseArgs may do.
type ArgLimits struct {
	NoFiles bool
	Bytes   int // in all; by default MaxBufferBytes
}

// ParseArgs makes arguments from the command line's specs: i32:5, f32[1024], i32[64]=iota, =random,
// =7 or =1,2,3, @file.bin and lds[BYTES]. It allocates nothing until all have been checked, and the
// buffers' pages are in memory when it returns. Random numbers depend only on a spec's position.
func ParseArgs(specs []string, limits ArgLimits) ([]Arg, error) {
	if limits.Bytes == 0 {
		limits.Bytes = MaxBufferBytes
	}
	plans, total := make([]plan, len(specs)), 0
	for i, spec := range specs {
		if err := plans[i].parse(spec, limits); err != nil {
			return nil, fmt.Errorf("%.80s: %w", spec, err)
		}
		if total += plans[i].size; total > limits.Bytes {
			return nil, fmt.Errorf("%.80s: the buffers come to more than the limit of %d bytes", spec, limits.Bytes)
		}
	}
	args := make([]Arg, len(specs))
	for i, p := range plans {
		p.Spec, p.Bytes = specs[i], allocate(p.size)
		if err := p.fill(uint64(i)); err != nil {
			return nil, fmt.Errorf("%.80s: %w", specs[i], err)
		}
		args[i] = p.Arg
	}
	return args, nil
}

// A plan is a spec that has been checked.
type plan struct {
	Arg
	size    int
	path    string
	pattern string   // iota or random
	numbers []uint64 // the first elements; one alone is repeated
}

func (p *plan) parse(spec string, limits ArgLimits) (err error) {
	if path, isFile := strings.CutPrefix(spec, "@"); isFile {
		return p.parseFile(path, limits)
	}
	at := strings.IndexAny(spec, ":[")
	if at < 0 {
		return errors.New("an argument has a type, as in i32:5, f32[1024], i32[64]=iota, lds[256] or @file.bin")
	}
	name, rest := strings.TrimSpace(spec[:at]), spec[at+1:]
	if name != "lds" {
		known := slices.Index(elementNames, name)
		if known <= 0 {
			return fmt.Errorf("there is no type %q%s", name, spelling.Advice(name, elementNames[1:]))
		}
		p.Element = Element(known)
	}
	if spec[at] == ':' && name != "lds" {
		err = p.parseNumbers(rest)
		p.size = len(p.numbers) * p.Element.Size()
		return err
	}

	length, rest, closed := strings.Cut(rest, "]")
	count, err := strconv.ParseUint(strings.TrimSpace(length), 10, 64)
	contents, filled := strings.CutPrefix(strings.TrimSpace(rest), "=")
	switch {
	case count > sim.MaxObjectBytes/uint64(p.Element.Size()):
		return fmt.Errorf("a buffer is limited to %d bytes", sim.MaxObjectBytes)
	case err != nil || !closed || !filled && contents != "":
		return fmt.Errorf("write a buffer as %s[COUNT], with a whole number for COUNT", name)
	case name == "lds" && filled:
		return errors.New("shared memory starts undefined, and cannot be filled")
	case name == "lds":
		p.Arg = SharedBuffer(int(count))
		return nil
	}
	p.Kind, p.size = sim.BufferArg, int(count)*p.Element.Size()
	patterns := []string{"iota", "random"}
	switch nearest := spelling.Nearest(contents, patterns); {
	case !filled || nearest == contents && nearest != "":
		p.pattern = contents
		return nil
	case nearest != "":
		return fmt.Errorf("there is no filling %q%s", contents, spelling.Advice(contents, patterns))
	}
	if err := p.parseNumbers(contents); err != nil || len(p.numbers) <= int(count) {
		return err
	}
	return fmt.Errorf("%d numbers do not fit in %d elements", len(p.numbers), count)
}

func (p *plan) parseFile(path string, limits ArgLimits) error {
	if limits.NoFiles {
		return errors.New("files cannot be read here")
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return openError(path, err)
	case !info.Mode().IsRegular():
		return errors.New("this is not a regular file")
	case info.Size() > sim.MaxObjectBytes:
		return fmt.Errorf("a buffer is limited to %d bytes", sim.MaxObjectBytes)
	}
	p.Kind, p.path, p.size = sim.BufferArg, path, int(info.Size())
	return nil
}

func (p *plan) parseNumbers(list string) error {
	for text := range strings.SplitSeq(list, ",") {
		bits, err := p.Element.parse(text)
		if err != nil {
			return err
		}
		p.numbers = append(p.numbers, bits)
	}
	return nil
}

func (p *plan) fill(seed uint64) error {
	if p.path != "" {
		file, err := os.Open(p.path)
		if err != nil {
			return err
		}
		_, err = io.ReadFull(file, p.Bytes)
		return errors.Join(err, file.Close())
	}
	size, source := p.Element.Size(), rand.NewPCG(seed, 0)
	for i := 0; p.pattern != "" && i*size < p.size; i++ {
		if p.pattern == "iota" {
			p.Element.put(p.Bytes[i*size:], p.Element.fromFloat(float64(i)))
		} else {
			p.Element.put(p.Bytes[i*size:], p.Element.random(source))
		}
	}
	for i, bits := range p.numbers {
		p.Element.put(p.Bytes[i*size:], bits)
	}
	for done := size; len(p.numbers) == 1 && done < p.size; done *= 2 {
		copy(p.Bytes[done:], p.Bytes[:done])
	}
	return nil
}

// allocate returns zeroes that start on a cache line. It writes to every page, so that the launch
// is not charged for the system's finding them.
func allocate(size int) []byte {
	const line, page = 64, 4096
	memory := make([]byte, size+line)
	useHugePages(memory)
	for at := 0; at < len(memory); at += page {
		memory[at] = 0
	}
	return memory[-uintptr(unsafe.Pointer(&memory[0]))%line:][:size:size]
}
