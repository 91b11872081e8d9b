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
	Member            // First.Text
	Index             // First[Second]
	Call              // First(List); a Pair in List is a keyword argument; Text is "new" for a constructor
	Concat            // List joined as text
	Binary            // First Text Second, with operators spelled as in JavaScript
	Not               // !First
	Choice            // First ? Second : Third
	Object            // List of Pair and Spread
	Pair              // key Text, or computed key Second, and value First; in a class, Third is the annotation
	Array             // List
	Spread            // ...First; Text is "**" for Python's keyword form
	Default           // pattern First with default Second and annotation Third, either of which may be nil
	Func              // named Text, with parameters List and Body; First is its docstring
	Class             // named Text, with bases List and members First.List
	Assign            // pattern First = Second
	Import            // the module Text
	Collect           // the list of what running First yields
	Yield             // adds First to the list being collected

	Sequence // List in order, giving the last value
	Block    // List in a scope of its own
	Declare  // pattern First = Second in the current scope, or the function's when Text is "var"
	Link     // Text names member Second.Text of module First, looked up when it is used
	Outer    // Text is a variable of an enclosing scope
	Export   // exports variable First.Text as Text; without Text, all that module First has
	Decorate // applies decorator First to Second
	If       // if First then Second else Third
	Switch   // on First, with a List of Case
	Case     // label First (nil for the default) and statements List
	Loop     // runs Third for pattern First in Second, or while Second when First is nil; Text is "keys" for for-in
	Try      // First, with handlers List and finaliser Second
	Return   // First
	Throw    // First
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

// Node is an expression, a statement or a pattern. Start and End are byte offsets,
// and its Op says what the operands First, Second and Third are.
type Node struct {
	Op                   Op
	Flags                Flag
	Start, End           int32
	Text                 string
	First, Second, Third *Node
	List                 []*Node
	// Body lowers a function's body on first use. Most of a bundle is never reached.
	Body func() *Node
}
