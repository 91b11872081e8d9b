package contained

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/internal/text/safe"
)

// answerTimeout is how long Docker or Podman may take over a question.
const answerTimeout = 20 * time.Second

// Image says which image to run.
type Image struct {
	// Name is empty for a build that has no published image. One that is named is pulled if need be.
	Name string
	// Version is that of this mcpscan, which the image's must match.
	Version string
}

var notInTag = regexp.MustCompile(`[^\w.-]`)

// reference is the image's name. One that is built from a checkout has a name that leads to no registry.
func (i Image) reference() string {
	return cmp.Or(i.Name, "localhost/mcpscan:"+notInTag.ReplaceAllString(i.Version, "-"))
}

// Engine is a Docker or a Podman that answers.
type Engine struct {
	// Program is "docker" or "podman".
	Program  string
	image    Image
	hasImage bool
}

// Find returns the engine that has the image, or else one that can pull it. It pulls nothing.
func Find(ctx context.Context, image Image) (*Engine, error) {
	if runtime.GOOS == "windows" {
		return nil, errors.New("it needs Linux or macOS: run mcpscan in WSL")
	}
	if strings.HasPrefix(image.Name, "-") {
		return nil, fmt.Errorf("%q is not the name of an image", image.Name)
	}
	var running *Engine
	var silent error
	for _, program := range []string{"docker", "podman"} {
		e := &Engine{Program: program, image: image}
		if _, err := exec.LookPath(program); err != nil {
			continue
		}
		if e.ask(ctx, "image", "inspect", image.reference()) == nil {
			e.hasImage = true
			return e, nil
		}
		if err := e.ask(ctx, "version"); err != nil {
			silent = fmt.Errorf("%s does not answer: start it (%w)", program, err)
		} else if running == nil {
			running = e
		}
	}
	switch {
	case running == nil:
		return nil, cmp.Or(silent, errors.New("neither docker nor podman is on PATH: install one"))
	case image.Name == "":
		return nil, fmt.Errorf("this build of mcpscan has no published image: %s", running.howToBuild())
	}
	return running, nil
}

// Image is the name of the image, and whether it is here already.
func (e *Engine) Image() (name string, isHere bool) { return e.image.reference(), e.hasImage }

func (e *Engine) howToBuild() string {
	return fmt.Sprintf("in mcpscan's checkout, run `%s build -f container/Dockerfile --build-arg VERSION=%s -t %s .`",
		e.Program, e.image.Version, e.image.reference())
}

// pull fetches the image, unless it is here.
func (e *Engine) pull(ctx context.Context, progress func(string)) error {
	if e.hasImage {
		return nil
	}
	progress("pulling " + e.image.Name)
	if err := e.do(ctx, "pull", "--quiet", e.image.Name); err != nil {
		return fmt.Errorf("%s could not pull %s: %w", e.Program, e.image.Name, err)
	}
	e.hasImage = true
	return nil
}

func (e *Engine) ask(ctx context.Context, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	return e.do(ctx, args...)
}

func (e *Engine) do(ctx context.Context, args ...string) error {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, e.Program, args...)
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	if err := cmd.Run(); err != nil {
		return complaint(err, &stderr)
	}
	return nil
}

// complaint is what a failed command said, or else how it ended.
func complaint(ended error, stderr *bytes.Buffer) error {
	if said := strings.Join(strings.Fields(stderr.String()), " "); said != "" {
		return errors.New(safe.Clip(said, 600))
	}
	return ended
}
