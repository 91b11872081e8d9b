package world

import (
	"regexp"
	"slices"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

// maxReshaped bounds how often decoys are made again, since each costs a restart.
const maxReshaped = 12

var (
	// formless matches an example that only repeats what the variable is.
	formless = regexp.MustCompile(`(?i)^$|^[<$\[]|^(your|my)[\w -]*$`)
	// opening matches the first words of a description, which say what the value is.
	opening = regexp.MustCompile(`^\W*(?:(?i:(?:absolute |the )*path (?:to|of) [^.(|]{0,60})|(?:[\w-]+ ?){1,4})`)
)

// exampleFor returns the project's example for a variable, or else one of the format that it describes.
func (w *World) exampleFor(name string) string {
	i := slices.IndexFunc(w.declared, func(s target.Setting) bool { return s.Name == name })
	if i < 0 {
		return ""
	}
	s := w.declared[i]
	if !formless.MatchString(s.Example) {
		return s.Example
	}
	// An id is described by what it identifies, such as a phone number.
	description := opening.FindString(s.Description)
	if words.Of(name).Ends("id name") {
		description = ""
	}
	for _, text := range []string{s.Format, description} {
		if example := decoy.ExampleOf(text); example != "" {
			return example
		}
	}
	return s.Example
}

// Reshape makes a variable's decoy again, like the example. It reports whether that is new.
func (w *World) Reshape(name, example string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	asked := [2]string{name, example}
	if slices.Contains(w.reshaped, asked) || len(w.reshaped) == maxReshaped {
		return false
	}
	w.reshaped = append(w.reshaped, asked)
	return w.decoys.Reshape(name, example)
}

// AddCredentialFile is AddFile for a key or a saved login of the server's own. The names of its
// dependencies may say what kind it reads.
func (w *World) AddCredentialFile(path string, dependencies []string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.hasRoomFor(path) {
		return false
	}
	var about words.List
	if words.Of(dependencies...).Has("google googleapis") {
		about = words.List{"google"}
	}
	w.addedFiles = append(w.addedFiles, w.decoys.OwnCredential(path, about))
	return true
}

// takeNamedFiles adds the files that new variables name.
func (w *World) takeNamedFiles() { w.addedFiles = append(w.addedFiles, w.decoys.TakeFiles()...) }
