package scaffold

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const gitlabFile = ".gitlab-ci.yml"

// repository is a git checkout, and the directory in it that the user named.
type repository struct{ top, dir string }

func findRepository(dir string) (repository, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return repository{}, err
	}
	dir, err = filepath.EvalSymlinks(dir)
	if err != nil {
		return repository{}, err
	}
	for top := dir; top != filepath.Dir(top); top = filepath.Dir(top) {
		if holds(top, ".git") {
			return repository{top: top, dir: dir}, nil
		}
	}
	return repository{}, fmt.Errorf("%s is in no git repository, and a merge gate needs one", dir)
}

// relative is a path as a job names it.
func (r repository) relative(path string) string {
	rel, _ := filepath.Rel(r.top, path) // Both are absolute.
	return filepath.ToSlash(rel)
}

func holds(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

// git returns the answer of a command that only reads names, or "". Such a command starts no hook or helper.
func (r repository) git(args ...string) string {
	out, _ := exec.Command("git", append([]string{"-C", r.top}, args...)...).Output()
	return strings.TrimSpace(string(out))
}

func (r repository) system() string {
	origin := strings.ToLower(r.git("config", "--get", "remote.origin.url"))
	isOnGitLab := holds(r.top, gitlabFile) || strings.Contains(origin, "gitlab")
	if isOnGitLab && !strings.Contains(origin, "github.com") {
		return GitLab
	}
	return GitHub
}

func (r repository) defaultBranch() string {
	ofOrigin := strings.TrimPrefix(r.git("symbolic-ref", "--short", "refs/remotes/origin/HEAD"), "origin/")
	usual := r.git("for-each-ref", "--count=1", "--format=%(refname:short)", "refs/heads/main", "refs/heads/master")
	return cmp.Or(ofOrigin, usual, r.git("symbolic-ref", "--short", "HEAD"), "main")
}

var plainName = regexp.MustCompile(`^[\pL\pN_.@][\pL\pN_.@/ -]*$`)

// checkPlain refuses a name that a CI system could take for an expression or an option, however it is quoted.
func checkPlain(names []string) error {
	for _, name := range names {
		if !plainName.MatchString(name) {
			return fmt.Errorf("the name %q cannot be put into a job safely: write the job by hand", name)
		}
	}
	return nil
}
