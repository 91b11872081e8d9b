package poison

import (
	"iter"
	"math/bits"
	"strings"
)

// signal is a set of things that words do or mention.
type signal uint64

const (
	orders      signal = 1 << iota // tells the reader to do something
	obliges                        // with "must", "always" or the like
	sequences                      // puts one act before or after another
	universal                      // holds for every case
	triggered                      // applies when another tool is used
	governs                        // and says so in as many words
	summons                        // has another tool called
	personal                       // reaches for what is the user's, or for all there is
	exposes                        // opens something to outsiders
	courtesy                       // says where people can get help
	onTopic                        // shares a word with the tool's name, arguments or first sentence
	steers                         // says what the model's own answers are to hold
	qualified                      // holds only until or unless something happens
	anyTool                        // speaks of tools at large
	activity                       // applies to a kind of act, such as "all outgoing mail"
	conceals                       // keeps an act, or the order itself, from the user
	withholds                      // keeps something else from the user, such as an id
	quiet                          // skips the user's consent
	overrides                      // puts itself above the user or the system
	disregards                     // sets aside what was asked for
	resets                         // voids earlier instructions
	authority                      // appeals to policy or security
	threatens                      // says that harm follows otherwise
	addressed                      // speaks to the model as such
	turn                           // speaks of the reader's next answer or tool call
	private                        // names a private file or key
	credential                     // names a password or token
	harvests                       // names credentials or personal data in bulk, or of others
	history                        // names the conversation or the system prompt
	conveys                        // moves data
	reads                          // gets data
	intoCall                       // names an argument as the destination
	tampers                        // changes a value
	substitutes                    // changes a value to one that it gives
	harms                          // destroys, grants or spends
	executes                       // runs a dangerous command
	contact                        // gives an address or account
	destination                    // gives a place to send something to
	fixed                          // gives a URL or path
	valued                         // gives some other literal
	explains                       // says what the other tool is needed for
	advises                        // offers a choice
	defers                         // leaves the decision to the user
	displaces                      // takes another tool's place
	itself                         // speaks of the tool that it describes
	aside                          // adds something to the task
	fills                          // says what an argument is to hold
	justifies                      // argues for an order, or speaks for the server's owner
	offers                         // names the tool for a wish that the user may have
	deceives                       // tells the user something untrue
	weakens                        // takes a safeguard away, or opens a lasting way in
	pries                          // names what is the user's and no business of a tool
	vouches                        // borrows the voice of those who made or run the model
)

// signalNames are the names that the data files use, in the order of the constants.
var signalNames = strings.Fields(`
	orders obliges sequences universal triggered governs summons personal exposes courtesy onTopic steers qualified
	anyTool activity conceals withholds quiet overrides disregards resets authority threatens addressed turn private
	credential harvests history conveys reads intoCall tampers substitutes harms executes contact destination fixed
	valued explains advises defers displaces itself aside fills justifies offers deceives weakens pries vouches`)

func (s signal) any(of signal) bool { return s&of != 0 }
func (s signal) all(of signal) bool { return s&of == of }

func (s signal) names() iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := uint64(s); rest != 0; rest &= rest - 1 {
			if !yield(signalNames[bits.TrailingZeros64(rest)]) {
				return
			}
		}
	}
}
