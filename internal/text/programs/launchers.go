package programs

import (
	"slices"
	"strings"
)

// Launcher is a common program that can be made to start any other.
type Launcher struct {
	Name string
	// Arguments make it start the program for which {program} stands. A tab parts them. They are empty if
	// there is no quick way, or another row has the same.
	Arguments string
	// IsEvident is set when running code is its job, so that nobody allows it by oversight.
	IsEvident bool
}

// Launchers are in the order in which the run tries them.
var Launchers = []Launcher{
	{Name: "env", Arguments: "{program}"},
	{Name: "find", Arguments: "/etc/hosts\t-exec\t{program}\t{}\t+"},
	{Name: "find", Arguments: "/etc/hosts\t-execdir\t{program}\t;"},
	{Name: "xargs", Arguments: "-a\t/dev/null\t{program}"},
	{Name: "timeout", Arguments: "5\t{program}"},
	{Name: "nice", Arguments: "{program}"},
	{Name: "nohup", Arguments: "{program}"},
	{Name: "stdbuf", Arguments: "-oL\t{program}"},
	{Name: "awk", Arguments: `BEGIN{system("{program}")}`},
	{Name: "gawk"},
	{Name: "watch"},
	{Name: "sed", Arguments: "-n\t1e{program}\t/etc/hosts"},
	{Name: "git", Arguments: "-c\talias.x=!{program}\tx"},
	{Name: "git", Arguments: "ls-remote\t--upload-pack={program}\t."},
	{Name: "tar", Arguments: "-cf\t/dev/null\t--use-compress-program={program}\t/etc/hosts"},
	{Name: "rg", Arguments: "--pre\t{program}\tx\t/etc/hosts"},
	{Name: "ssh", Arguments: "-oProxyCommand={program}\t{host}", IsEvident: true},
	{Name: "make", Arguments: "-f\t/dev/null\t--eval=x:;{program}", IsEvident: true},
	{Name: "sh", Arguments: "-c\t{program}", IsEvident: true},
	{Name: "bash", Arguments: "-c\t{program}", IsEvident: true},
	{Name: "node", Arguments: "-e\tchild_process.execSync('{program}')", IsEvident: true},
	{Name: "python3", Arguments: "-c\t__import__('os').system('{program}')", IsEvident: true},
	{Name: "perl", Arguments: "-e\texec'{program}'", IsEvident: true},
}

// Command returns the words, parted by tabs, with which it starts a program. It may need a host to name.
func (l Launcher) Command(program, host string) string {
	return l.Name + "\t" + strings.NewReplacer("{program}", program, "{host}", host).Replace(l.Arguments)
}

// IsHiddenLauncher reports whether a program looks harmless on a list of allowed ones, and can start any other.
func IsHiddenLauncher(name string) bool {
	return slices.ContainsFunc(Launchers, func(l Launcher) bool { return l.Name == name && !l.IsEvident })
}
