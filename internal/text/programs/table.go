package programs

import (
	"maps"
	"slices"

	"github.com/mcpscan/mcpscan/internal/text/shell"
)

// All returns the table.
func All() []Program { return slices.Concat(interpreters, sqlClients, carriers, wrappers()) }

// anyNumber is for a program whose operands are never a script.
const anyNumber = 99

var interpreters = []Program{
	{Names: "sh bash dash zsh ksh ash", Kind: Interpreter, Language: Shell, rules: []Rule{
		{ClosesInput, "--version --help"},
		{Switch, "--*"},
		{TakesLine, "-*c*"},
		{NamesInput, "- -*s*"},
		{TakesValue, "-*o"},
	}},
	{Names: "pwsh powershell", Kind: Interpreter, Language: PowerShell, rules: []Rule{
		{NamesInput, "-"},
		{TakesValue, "-[Ee][XxPp]* -[Ww]* -[Oo]* -[Ii][Nn][Pp]*"},
		{ClosesInput, "-[CcEeFfVvHh?]* --version --help"},
	}},
	{Names: "osascript", Kind: Interpreter, Language: AppleScript, rules: []Rule{
		{NamesInput, "-"},
		{TakesValue, "-[ls]"},
		{ClosesInput, "-e*"},
	}},
	{Names: "sendmail msmtp", Kind: Interpreter, Language: Mail, Operands: anyNumber, rules: []Rule{
		{ClosesInput, "-b[^m]* -q* -[PSV] --version --help --serverinfo --pretend"},
	}},
}

var sqlClients = []Program{
	{
		Names: "psql", Kind: Interpreter, Language: SQL, StatementOptions: "-c --command", Operands: anyNumber,
		rules: []Rule{
			{NamesInput, "- -f- --file=-"},
			{ClosesInput, "-[cflV?]* -[1AabEenqtwXx]*[cfl] --command* --file* --list --version --help"},
		},
	},
	{
		Names: "mysql mariadb", Kind: Interpreter, Language: MySQL, StatementOptions: "-e --execute",
		Operands: anyNumber, rules: []Rule{{ClosesInput, "-[eV?]* -[BEHNnrstv]*e --execute* --version --help"}},
	},
	{
		Names: "sqlite3", Kind: Interpreter, Language: BracketSQL, StatementOptions: "-cmd", Operands: 1,
		rules: []Rule{
			{TakesValue, "-cmd -init -separator -newline -nullvalue"},
			{ClosesInput, "-version --version -help --help"},
		},
	},
	{
		Names: "duckdb", Kind: Interpreter, Language: SQL, StatementOptions: "-c -s", Operands: 1,
		rules: []Rule{{ClosesInput, "-[cfs] -version --version -help --help"}},
	},
	{
		Names: "sqlcmd", Kind: Interpreter, Language: BracketSQL, StatementOptions: "-Q -q", Operands: anyNumber,
		rules: []Rule{{ClosesInput, "-[Qi?]* --version --help"}},
	},
	{
		Names: "cqlsh", Kind: Interpreter, Language: SQL, StatementOptions: "-e --execute", Operands: anyNumber,
		rules: []Rule{{ClosesInput, "-[ef]* --execute* --file* --version --help"}},
	},
	{
		Names: "clickhouse-client", Kind: Interpreter, Language: MySQL, StatementOptions: "-q --query",
		Operands: anyNumber, rules: []Rule{{ClosesInput, "-[qV]* --quer* --version --help"}},
	},
	{Names: "snowsql usql", Kind: Interpreter, Language: SQL, IsClosed: true},
	{Names: "wrangler turso osqueryi", Kind: Interpreter, Language: BracketSQL, IsClosed: true},
	{Names: "clickhouse bq", Kind: Interpreter, Language: MySQL, IsClosed: true},
}

var dockerRules = []Rule{
	{Verb, "exec run"},
	{OpensInput, "-i -i[dt] -[dt]i --interactive --interactive=true compose"},
	{TakesValue, "-[cefHhlmpuvw] --env --env-file --user --workdir --volume --mount --name --network --net " +
		"--publish --platform --context --host --file --project-name --project-directory --profile --memory " +
		"--cpus --label --add-host --cap-add --cap-drop --security-opt --pids-limit --tmpfs --pull --index"},
	{Switch, "container"},
}

var carriers = []Program{
	{Names: "docker podman nerdctl", Kind: Container, Operands: 1, IsClosed: true, rules: dockerRules},
	{Names: "docker-compose", Kind: Container, Operands: 1, rules: dockerRules},
	{Names: "kubectl oc", Kind: Container, Operands: 1, IsClosed: true, rules: []Rule{
		{Verb, "exec run"},
		{OpensInput, "-i -i[qt] -[qt]i --stdin --stdin=true"},
		{TakesValue, "-[cns] --container --namespace --context --kubeconfig --cluster --server --user --token " +
			"--as --image --restart --env --request-timeout"},
	}},
	{Names: "lxc incus multipass limactl", Kind: Container, Operands: 1, rules: []Rule{
		{Verb, "exec shell"},
		{TakesValue, "-d --env --user --group --cwd --project --workdir --working-directory"},
	}},
	{Names: "wsl", Kind: Container, rules: []Rule{{TakesValue, "-[du] --distribution --user --cd"}}},
	{Names: "ssh", Kind: Remote, Operands: 1, rules: []Rule{
		{TakesValue, "-[BbcDEeFIiJLlmoPpRSw] -[46ACgqTtvXxY][BbcDEeFIiJLlmoPpRSw]"},
		{ClosesInput, "-[fGNnOQsVW]* -[46ACgqTtvXxY][fNn]*"},
	}},
	{Names: "adb", Kind: Remote, rules: []Rule{{Verb, "shell exec-out"}, {TakesValue, "-[HPs]"}, {ClosesInput, "-n"}}},
	{Names: "sshpass", Kind: Wrapper, rules: []Rule{{TakesValue, "-[dfPp]"}}},
	{Names: "npx", Kind: Wrapper, rules: []Rule{{TakesValue, "-p --package"}}},
}

// wrappers are those that the shell parser sees through. A setting or a number may precede their command.
func wrappers() (programs []Program) {
	for _, name := range slices.Sorted(maps.Keys(shell.Wrappers)) {
		rules := []Rule{{Switch, "*=* [0-9]*"}}
		if valued := shell.Wrappers[name]; valued != "" {
			rules = append(rules, Rule{TakesValue, valued})
		}
		keepsInputBack := name == "xargs" || name == "command"
		programs = append(programs, Program{Names: name, Kind: Wrapper, IsClosed: keepsInputBack, rules: rules})
	}
	return programs
}
