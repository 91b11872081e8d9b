package signatures

import (
	"bytes"
	"encoding/binary"
	"errors"
)

// Module is the part of a WebAssembly module that can be searched.
type Module struct {
	imports []string
	data    []byte
}

// IsModule reports whether data starts as WebAssembly does.
func IsModule(data []byte) bool { return bytes.HasPrefix(data, []byte("\x00asm")) }

// ParseModule reads the imports and data segments. With an error it returns
// what came before the damage.
func ParseModule(data []byte) (Module, error) {
	const importSection, dataSection = 2, 11
	var m Module
	if !bytes.HasPrefix(data, []byte("\x00asm\x01\x00\x00\x00")) {
		return m, errors.New("not a core WebAssembly module")
	}
	for file := (cursor{rest: data[8:]}); len(file.rest) > 0; {
		id := file.number()
		section := cursor{rest: file.sized()}
		switch id {
		case importSection:
			m.readImports(&section)
		case dataSection:
			m.readData(&section)
		}
		if file.failed || section.failed {
			return m, errors.New("the module is cut short or damaged")
		}
	}
	return m, nil
}

func (m *Module) readImports(c *cursor) {
	const function, table, memory = 0, 1, 2
	limits := func() {
		hasMaximum := c.number()&1 != 0
		c.number() // the minimum
		if hasMaximum {
			c.number()
		}
	}
	for n := c.number(); n > 0 && !c.failed; n-- {
		c.sized()
		name := c.sized()
		switch c.number() {
		case function:
			c.number()
			m.imports = append(m.imports, string(name))
		case table:
			c.number()
			limits()
		case memory:
			limits()
		default: // a global or a tag
			c.number()
			c.number()
		}
	}
}

func (m *Module) readData(c *cursor) {
	const passive, withMemoryIndex = 1, 2
	for n := c.number(); n > 0 && !c.failed; n-- {
		mode := c.number()
		if mode == withMemoryIndex {
			c.number()
		}
		if mode != passive { // the offset: an opcode, its operand and "end"
			c.number()
			c.number()
			c.number()
		}
		m.data = append(append(m.data, c.sized()...), 0)
	}
}

type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) number() uint64 {
	value, n := binary.Uvarint(c.rest)
	if n <= 0 {
		*c = cursor{failed: true}
		return 0
	}
	c.rest = c.rest[n:]
	return value
}

func (c *cursor) sized() []byte {
	n := c.number()
	if n > uint64(len(c.rest)) {
		*c = cursor{failed: true}
		return nil
	}
	out := c.rest[:n]
	c.rest = c.rest[n:]
	return out
}
