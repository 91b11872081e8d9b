package flow

import (
	"github.com/mcpscan/mcpscan/static/internal/files"
	"github.com/mcpscan/mcpscan/static/internal/ir"
)

// language is all that the evaluator needs to know of one language, beyond what lowering evens out.
// Each has one file, which fills in the traits and implements the behaviour.
type language struct {
	behaviour

	// builtinPrefix goes before an undeclared name to make its name in the library tables.
	builtinPrefix string

	hasBlockScope      bool // otherwise each assignment declares a variable of the function
	hasExplicitExports bool // otherwise a module is a namespace of all its variables
	hasPathObjects     bool // joining paths gives an object with methods of its own
	hasCallAndBind     bool // a library's function has the methods call and bind
	bindsAnyFunction   bool // a function in a plain record gets it as its receiver, as a method would
	missingFieldIsNull bool // otherwise reading one is an error
	loopsOverKeys      bool // a loop over a record gives its keys
	replacesFirstMatch bool // the method replace stops after one match unless it is told otherwise

	// clientsHoldCredentials is set if a request without options is still taken to authenticate.
	clientsHoldCredentials bool
	// enforcesJSONSchema is set if the SDK holds arguments to the types that a tool lists.
	enforcesJSONSchema bool
	// hasOwnStyles is set if a project's own style of definition counts as a tool.
	hasOwnStyles bool
}

// behaviour is the part of a language that takes code. A method that returns a
// value gives nil where the language adds nothing to what the evaluator does.
type behaviour interface {
	// prepareModule declares what a file has before its first statement.
	prepareModule(m *module)
	// importAll takes everything that another module has into the current one.
	importAll(e *engine, from *value)
	// exported reads a member of a module.
	exported(e *engine, module *value, key string, n *ir.Node) *value
	exportedNames(e *engine, m *module) []string

	// bindReceiver declares "this" in a function that is being entered, and returns its arguments.
	bindReceiver(e *engine, f *closure, args []*value) []*value
	callSuper(e *engine, self *value, parent *object, c *call) *value
	operate(e *engine, n *ir.Node, left, right *value) *value
	subscript(e *engine, v, key *value) *value
	// textOperands returns the values as they count when they are made into text. It may reuse the slice.
	textOperands(parts []*value) []*value
	join(e *engine, receiver *value, c *call) *value
	// callStandard models the standard library's functions that move values about.
	callStandard(e *engine, name string, c *call) *value

	// intercept handles the calls that are known by their name alone, such as a tool's registration.
	intercept(e *engine, receiver, f *value, c *call) *value
	// handlerCall, dispatcherCall and readerCall are how the SDK calls one tool's
	// handler, a handler of all tools or prompts, and a handler of all resources.
	handlerCall(e *engine, t *tool, function *ir.Node, arguments *value) *call
	dispatcherCall(e *engine, name *value, t *tool, n *ir.Node) *call
	readerCall(e *engine, uri *value) *call
}

func languageOf(source *Source) *language {
	if source.Language == files.Python {
		return newPython()
	}
	return newJavaScript()
}
