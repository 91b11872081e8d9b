package frame

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

const (
	maxDepth = 1000
	maxNodes = 8 << 20
	// keptNodes is the most that a Doc holds on to between lines.
	keptNodes = 1 << 16
)

// Parse reads a line, which must stay unchanged while the value is in use. A
// carriage return may only end it, since some readers start a new line there.
func (d *Doc) Parse(line []byte) (Value, error) {
	if cap(d.nodes) > keptNodes {
		d.nodes = nil
	}
	d.data, d.nodes, d.Ambiguous = bytes.TrimRight(line, " \t\r\n"), d.nodes[:0], false
	end, err := d.value(d.space(0), 0)
	if err != nil {
		return Value{}, err
	}
	if end != len(d.data) {
		return Value{}, ErrSyntax
	}
	return Value{doc: d}, nil
}

// peek returns 0, which JSON has nowhere, at the end.
func (d *Doc) peek(i int) byte {
	if i < len(d.data) {
		return d.data[i]
	}
	return 0
}

func (d *Doc) space(i int) int {
	for d.peek(i) == ' ' || d.peek(i) == '\t' {
		i++
	}
	return i
}

func (d *Doc) value(i, depth int) (end int, err error) {
	at, n := len(d.nodes), node{start: int32(i)}
	if at == maxNodes {
		return 0, ErrCrowded
	}
	d.nodes = append(d.nodes, n)
	switch d.peek(i) {
	case '{':
		n.kind = Object
		end, err = d.children(i, depth, '}')
	case '[':
		n.kind = Array
		end, err = d.children(i, depth, ']')
	case '"':
		n.kind = String
		end, n.escaped, err = d.quoted(i)
	case 't':
		n.kind = Bool
		end, err = d.word(i, "true")
	case 'f':
		n.kind = Bool
		end, err = d.word(i, "false")
	case 'n':
		n.kind = Null
		end, err = d.word(i, "null")
	default:
		n.kind = Number
		end, err = d.number(i)
	}
	n.end, n.next = int32(end), int32(len(d.nodes))
	d.nodes[at] = n
	return end, err
}

func (d *Doc) children(i, depth int, closer byte) (_ int, err error) {
	if depth == maxDepth {
		return 0, ErrDeep
	}
	i = d.space(i + 1)
	if d.peek(i) == closer {
		return i + 1, nil
	}
	for {
		if closer == '}' {
			if d.peek(i) != '"' {
				return 0, ErrSyntax
			}
			i, err = d.value(i, depth+1)
			if err != nil {
				return 0, err
			}
			i = d.space(i)
			if d.peek(i) != ':' {
				return 0, ErrSyntax
			}
			i = d.space(i + 1)
		}
		i, err = d.value(i, depth+1)
		if err != nil {
			return 0, err
		}
		i = d.space(i)
		switch d.peek(i) {
		case closer:
			return i + 1, nil
		case ',':
			i = d.space(i + 1)
		default:
			return 0, ErrSyntax
		}
	}
}

func (d *Doc) quoted(i int) (end int, escaped bool, err error) {
	data := d.data
	for i = skipPlain(data, i+1); i < len(data); i = skipPlain(data, i+1) {
		switch c := data[i]; {
		case c == '"':
			return i + 1, escaped, nil
		case c < ' ':
			return 0, false, ErrSyntax
		case c == '\\':
			escaped = true
			i++
			switch d.peek(i) {
			case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
			case 'u':
				for range 4 {
					i++
					if c := d.peek(i); !isDigit(c) && (c|0x20 < 'a' || c|0x20 > 'f') {
						return 0, false, ErrSyntax
					}
				}
			default:
				return 0, false, ErrSyntax
			}
		}
	}
	return 0, false, ErrSyntax
}

// skipPlain passes over text with no quote, backslash or control character, eight bytes at a time.
func skipPlain(data []byte, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	below := func(w, limit uint64) uint64 { return (w - limit*ones) &^ w & highs }
	for ; i+8 <= len(data); i += 8 {
		w := binary.LittleEndian.Uint64(data[i:])
		if special := below(w, ' ') | below(w^'"'*ones, 1) | below(w^'\\'*ones, 1); special != 0 {
			return i + bits.TrailingZeros64(special)/8
		}
	}
	return i
}

func (d *Doc) word(i int, word string) (int, error) {
	if end := i + len(word); end <= len(d.data) && string(d.data[i:end]) == word {
		return end, nil
	}
	return 0, ErrSyntax
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func (d *Doc) digits(i int) (int, error) {
	if !isDigit(d.peek(i)) {
		return 0, ErrSyntax
	}
	for isDigit(d.peek(i)) {
		i++
	}
	return i, nil
}

func (d *Doc) number(i int) (_ int, err error) {
	if d.peek(i) == '-' {
		i++
	}
	if d.peek(i) == '0' {
		i++
	} else {
		i, err = d.digits(i)
	}
	if err == nil && d.peek(i) == '.' {
		i, err = d.digits(i + 1)
	}
	if err == nil && d.peek(i)|0x20 == 'e' {
		i++
		if d.peek(i) == '+' || d.peek(i) == '-' {
			i++
		}
		i, err = d.digits(i)
	}
	return i, err
}
