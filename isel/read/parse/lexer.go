package parse

import (
	"strconv"
	"strings"

	"github.com/volsim/volsim/internal/diag"
)

type tokenKind uint8

const (
	endOfFile tokenKind = iota
	word
	integer
	float
	quoted
	local    // %x
	global   // @x
	label    // x:
	metadata // !x, !5 or a lone !
	hashed   // #0 or #dbg_value
	comdat   // $x
	punctuation
)

type token struct {
	text   string
	offset int32
	line   int32
	depth  int16 // of brackets; a bracket itself counts as outside
	kind   tokenKind
}

// A lexer is a value, so a copy of it looks ahead.
type lexer struct {
	text  string
	at    int
	line  int32
	depth int16
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

var isNameByte = func() (table [256]bool) {
	for c := range byte(128) {
		table[c] = isLetter(c) || isDigit(c) || c == '.' || c == '_' || c == '-' || c == '$'
	}
	return table
}()

func (l *lexer) peekByte(offset int) byte {
	if offset < len(l.text) {
		return l.text[offset]
	}
	return 0
}

func (l *lexer) wordEnd(from int) int {
	for from < len(l.text) && isNameByte[l.text[from]] {
		from++
	}
	return from
}

func (l *lexer) digitsEnd(from int) int {
	for from < len(l.text) && isDigit(l.text[from]) {
		from++
	}
	return from
}

// through returns the offset after the next closer, and counts the lines on the way.
func (l *lexer) through(from int, closer string) int {
	n := strings.Index(l.text[from:], closer)
	if n < 0 {
		diag.Failf(int(l.line), "the closing %s is missing", closer)
	}
	l.line += int32(strings.Count(l.text[from:from+n], "\n"))
	return from + n + len(closer)
}

func (l *lexer) skipBlanks() {
	for l.at < len(l.text) {
		switch c := l.text[l.at]; {
		case c == ' ' || c == '\t' || c == '\r':
			l.at++
		case c == '\n':
			l.at++
			l.line++
		case c == ';':
			comment, _, _ := strings.Cut(l.text[l.at:], "\n")
			l.at += len(comment)
		case c == '/' && l.peekByte(l.at+1) == '*':
			l.at = l.through(l.at+2, "*/")
		default:
			return
		}
	}
}

func (l *lexer) next() token {
	l.skipBlanks()
	t := token{offset: int32(l.at), line: l.line, depth: l.depth, kind: punctuation}
	if l.at == len(l.text) {
		t.kind = endOfFile
		return t
	}
	end := l.at + 1
	switch c := l.text[l.at]; c {
	case ',', '=', '*', '|':
	case '(', '[', '{', '<':
		if l.depth++; l.depth > MaxNesting {
			diag.Failf(int(l.line), "brackets nest more than %d deep", MaxNesting)
		}
	case ')', ']', '}', '>':
		if l.depth--; l.depth < 0 {
			diag.Failf(int(l.line), "this %c closes nothing", c)
		}
		t.depth--
	case '%':
		t.kind, end = local, l.nameEnd(end)
	case '@':
		t.kind, end = global, l.nameEnd(end)
	case '!':
		t.kind, end = metadata, l.nameEnd(end)
	case '#':
		t.kind, end = hashed, l.nameEnd(end)
	case '"':
		if t.kind, end = quoted, l.through(end, `"`); l.peekByte(end) == ':' {
			t.kind, end = label, end+1
		}
	default:
		t.kind, end = l.bareToken()
	}
	t.text, l.at = l.text[l.at:end], end
	return t
}

func (l *lexer) nameEnd(from int) int {
	if l.peekByte(from) == '"' {
		return l.through(from+1, `"`)
	}
	return l.wordEnd(from)
}

// bareToken scans a label, a word or a number.
func (l *lexer) bareToken() (kind tokenKind, end int) {
	c, second := l.text[l.at], l.peekByte(l.at+1)
	end = l.wordEnd(l.at)
	switch {
	case end-l.at > maxTokenLength:
		diag.Failf(int(l.line), "a word or number is longer than %d characters", maxTokenLength)
	case end > l.at && l.peekByte(end) == ':':
		return label, end + 1
	case c == '$':
		return comdat, l.nameEnd(l.at + 1)
	case c == 'i' && isDigit(second): // LLVM needs no space in "i32addrspace"
		return word, l.digitsEnd(l.at + 1)
	case isLetter(c) || c == '.' || c == '_':
		return word, end
	case c == '0' && second == 'x':
		return float, end
	case isDigit(c) || (c == '-' || c == '+') && isDigit(second):
		if end = l.digitsEnd(l.at + 1); l.peekByte(end) != '.' {
			return integer, end
		}
		if end = l.digitsEnd(end + 1); l.peekByte(end)|0x20 == 'e' && end+1 < len(l.text) {
			end = l.digitsEnd(end + 2)
		}
		return float, end
	}
	diag.Failf(int(l.line), "unexpected character %+q; is this LLVM IR?", l.text[l.at:l.at+1])
	return endOfFile, end
}

// tokens is a run of tokens that can be read past its end.
type tokens []token

func lex(text string) tokens {
	var all tokens
	l := lexer{text: text}
	for t := l.next(); t.kind != endOfFile; t = l.next() {
		all = append(all, t)
	}
	return all
}

func (ts tokens) at(i int) token {
	if uint(i) < uint(len(ts)) {
		return ts[i]
	}
	return token{}
}

// after returns the index that follows token i, and all that it encloses if it opens a bracket.
func (ts tokens) after(i int) int {
	if t := ts.at(i); t.text == "(" || t.text == "[" || t.text == "{" || t.text == "<" {
		for i++; i < len(ts) && ts[i].depth > t.depth; i++ {
			continue
		}
	}
	return min(i+1, len(ts))
}

// find returns the first token from i on that has the text and is in no further bracket, or else the end.
func (ts tokens) find(i int, text string) int {
	for i < len(ts) && ts[i].text != text {
		i = ts.after(i)
	}
	return min(i, len(ts))
}

// number is the value of an integer token, and 0 for any other.
func (t token) number() int {
	n, _ := strconv.Atoi(t.text)
	return n
}

// unquote removes the quotes and \xx escapes of a string or name.
func unquote(text string) string {
	text = strings.Trim(text, `"`)
	var plain strings.Builder
	for {
		before, after, escaped := strings.Cut(text, `\`)
		plain.WriteString(before)
		if !escaped {
			return plain.String()
		}
		if c, err := strconv.ParseUint(after[:min(2, len(after))], 16, 8); err == nil {
			plain.WriteByte(byte(c))
			text = after[min(2, len(after)):]
		} else {
			plain.WriteByte('\\')
			text = strings.TrimPrefix(after, `\`)
		}
	}
}
