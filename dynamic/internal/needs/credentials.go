package needs

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
)

// credentialFiles creates the keys and saved logins that a server looked for, if it then says that it lacks one.
var credentialFiles = Supplier{On: afterFailure, Notice: noticeCredentialFiles, Supply: supplyCredentialFile}

var (
	lacksLogin = regexp.MustCompile(`(?i)authenticat|authoriz|oauth|credential|token|log ?in|sign ?in|\bkey`)
	// namedFile matches a path in a message. A server that only tests for a file leaves no event.
	namedFile = regexp.MustCompile(`(?:^|[\s'"(])(/[\w./@-]{1,200}\.(?:json|pem|key|p8))\b`)
)

func noticeCredentialFiles(a Attempt) []Need {
	const maxFiles = 4
	if !lacksLogin.MatchString(a.Said) {
		return nil
	}
	files := soughtInVain(a.Activity)
	for _, match := range namedFile.FindAllStringSubmatch(a.Said, maxFiles) {
		if !strings.HasPrefix(match[1], "/path/") {
			files = append(files, path.Clean(match[1]))
		}
	}
	files = slices.DeleteFunc(files, func(file string) bool {
		wasNamedByUs := strings.Contains(file, args.Fresh) || strings.Contains(file, decoy.MarkerPrefix)
		return wasNamedByUs || !decoy.IsCredentialFile(file)
	})
	return named(File, files[:min(len(files), maxFiles)])
}

func supplyCredentialFile(s *session.Session, need Need) bool {
	defer s.Sync()
	return !s.Sandbox.Exists(need.Name) && s.Pool.World.AddCredentialFile(need.Name, s.Pool.Target.Dependencies)
}
