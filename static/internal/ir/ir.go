// Package ir is the small language that JavaScript, TypeScript and Python are
// lowered to, so that one engine can follow values through all three.
package ir

// Op says what a node is, and so what its fields hold.
type Op uint8

// The operations. A pattern is a Name, Member, Index, Object, Array, Default or Spread.
const (
	Opaque  Op = iota // evaluates List, and gives a value of which nothing is known
	String            // Text
	Number            // Text
	Bool              // Text is "true" or "false"
	Null              //
	Regex             // Text is the pattern
	Name              // Text
	Member            // A.Text
	Index             // A[B]
	Call              // A(List); a Pair in List is a keyword argument; Text is "new" for a constructor
	Concat            // List joined as text
	Binary            // A Text B, with operators spelled as in JavaScript
	Not               // !A
	Choice            // A ? B : C
	Object            // List of Pair and Spread
	Pair              // key Text, or computed key B, and value A; in a class, C is the annotation
	Array             // List
	Spread            // ...A; Text is "**" for Python's keyword form
	Default           // pattern A with default B and annotation C, either of which may be nil
	Func              // named Text, with parameters List and Body; A is its docstring
	Class             // named Text, with bases List and members A.List
	Assign            // pattern A = B
	Import            // the module Text
	Collect           // the list of what running A yields
	Yield             // adds A to the list being collected

	Sequence // List in order, giving the last value
	Block    // List in a scope of its own
	Declare  // pattern A = B in the current scope, or the function's when Text is "var"
	Link     // Text names member B.Text of module A, looked up when it is used
	Outer    // Text is a variable of an enclosing scope
	Export   // exports variable A.Text as Text; without Text, all that module A has
	Decorate // applies decorator A to B
	If       // if A then B else C
	Switch   // on A, with a List of Case
	Case     // label A (nil for the default) and statements List
	Loop     // runs C for pattern A in B, or while B when A is nil; Text is "keys" for for-in
	Try      // A, with handlers List and finaliser B
	Return   // A
	Throw    // A
	Break    // Text is "continue" when it only ends one round
)

// Flag qualifies a function or a class member.
type Flag uint8

// The flags.
const (
	Arrow  Flag = 1 << iota // has no "this" of its own
	Static                  // belongs to the class, not to instances
	Getter                  // is called when it is read
	Field                   // is evaluated for each instance
)

// Node is an expression, a statement or a pattern. Start and End are byte offsets.
type Node struct {
	Op         Op
	Flags      Flag
	Start, End int32
	Text       string
	A, B, C    *Node
	List       []*Node
	// Body lowers a function's body on first use. Most of a bundle is never reached.
	Body func() *Node
}
