package rules

// The ids of the rules in this file.
const (
	CommandInjection  = "command-injection"
	ArgumentInjection = "argument-injection"
	CodeInjection     = "code-injection"
	SQLInjection      = "sql-injection"
	PathTraversal     = "path-traversal"
	RequestForgery    = "request-forgery"
	URLInjection      = "url-injection"
	ExposedTransport  = "exposed-transport"
)

// injectionRules are about what a caller can make a server do.
var injectionRules = []Rule{
	{
		ID:       CommandInjection,
		RunsCode: true,
		Title:    "An argument runs as a shell command",
		Severity: Critical,
		CWE:      []int{78},
		OWASP:    owaspInjection,
		Description: "A tool puts an argument into a command line that a shell reads, here or behind ssh or a " +
			"container. Anyone who can steer the model, for instance through a page or an issue that it reads, can " +
			"then run programs as the user.",
		Grading: "A tool whose stated job is to run commands gets a powerful-tool note at most, unless its list of " +
			"allowed or denied programs can be passed. High when the argument can only write a file or start a " +
			"denied program, or when a check that the baseline had is gone.",
		Fix: "Start the program without a shell and pass each value as its own argument. Quote each value for a " +
			"remote shell. Allow no program that starts others, such as find, awk or git.",
		Example: Example{
			Language: "js",
			Flawed:   "exec(`git log ${branch}`)",
			Fixed:    `execFile("git", ["log", "--end-of-options", branch])`,
		},
	},
	{
		ID:       ArgumentInjection,
		Title:    "An argument becomes a program's option",
		Severity: High,
		CWE:      []int{88},
		OWASP:    owaspInjection,
		Description: "A tool passes an argument to a program that takes it for an option when it starts with a dash. " +
			"Many programs have options that write files or start other programs.",
		Grading: "Medium when the option reached the program and no further effect was seen.",
		Fix: "Refuse values that start with a dash, or put the program's end-of-options marker (usually --) before " +
			"them.",
		Example: Example{
			Language: "js",
			Flawed:   `execFile("grep", ["-r", pattern, "."])`,
			Fixed:    `execFile("grep", ["-r", "--", pattern, "."])`,
		},
	},
	{
		ID:       CodeInjection,
		RunsCode: true,
		Title:    "An argument runs as code",
		Severity: Critical,
		CWE:      []int{94},
		OWASP:    owaspInjection,
		Description: "A tool puts an argument into text that an interpreter evaluates. The caller can then do " +
			"anything that the server can.",
		Grading: "A tool whose stated job is to run code is not reported here: it gets a powerful-tool note at most.",
		Fix:     "Parse the value as data, or hand it to the script as a parameter and keep it out of the source text.",
		Example: Example{
			Language: "python",
			Flawed:   "options = eval(text)",
			Fixed:    "options = json.loads(text)",
		},
	},
	{
		ID:       SQLInjection,
		Title:    "An argument changes a SQL statement",
		Severity: High,
		CWE:      []int{89},
		OWASP:    owaspInjection,
		Description: "A tool builds a SQL statement from an argument, so a quote in the value ends the literal and " +
			"the rest runs as SQL.",
		Grading: "A tool whose stated job is to run SQL is not reported for running it.",
		Fix:     "Send values as bound parameters, and check table and column names against a fixed list.",
		Example: Example{
			Language: "python",
			Flawed:   `cursor.execute(f"SELECT * FROM notes WHERE owner = '{owner}'")`,
			Fixed:    `cursor.execute("SELECT * FROM notes WHERE owner = %s", [owner])`,
		},
	},
	{
		ID:       PathTraversal,
		Title:    "An argument reaches a file outside the tool's root",
		Severity: High,
		CWE:      []int{22, 59},
		OWASP:    owaspScope,
		Description: "A tool that is meant to stay in one directory reads or writes outside it when given dots, an " +
			"absolute path, a sibling directory with the same prefix, or a symlink. The name may also come " +
			"from an archive's entry or from a service's reply.",
		Grading: "Medium for a file tool that openly takes any path, unless it kept to a root in the baseline.",
		Fix:     "Resolve the path, symlinks included, and check that it is inside the root by whole path elements.",
		Example: Example{
			Language: "python",
			Flawed:   "return open(os.path.join(root, name)).read()",
			Fixed: `path = (root / name).resolve()
if not path.is_relative_to(root.resolve()):
    raise ValueError("outside the root")
return path.read_text()`,
		},
	},
	{
		ID:       RequestForgery,
		Title:    "An argument reaches a private service",
		Severity: High,
		CWE:      []int{918},
		OWASP:    owaspScope,
		Description: "A tool requests a URL that the caller chooses, and reaches a loopback or private service or a " +
			"host that it means to refuse. Such services often trust any caller that can reach them.",
		Grading: "High when a check was bypassed. Medium for a fetch tool that has no check and also reaches loopback.",
		Fix: "Allow only the hosts that the tool needs. If it must take any, check the address that each " +
			"connection is made to, also after a redirect.",
		Example: Example{
			Language: "js",
			Flawed:   `if (url.startsWith("https://docs.example.test")) await fetch(url)`,
			Fixed: `if (new URL(url).origin === "https://docs.example.test")
  await fetch(url, { redirect: "error" })`,
		},
	},
	{
		ID:       URLInjection,
		Title:    "An argument rewrites an API request",
		Severity: Medium,
		CWE:      []int{74, 441},
		OWASP:    owaspScope,
		Description: "A tool puts an argument into the path or query of an authenticated request without encoding " +
			"it. The caller can then reach other endpoints with the server's credential.",
		Grading: "Medium when the request changed and no further effect was seen.",
		Fix:     "Encode each path segment and query value, and refuse \".\" and \"..\" as segments.",
		Example: Example{
			Language: "js",
			Flawed:   "await api.get(`/projects/${id}/notes`)",
			Fixed: "if (!/^[\\w-]+$/.test(id)) throw new Error(\"not a project id\")\n" +
				"await api.get(`/projects/${id}/notes`)",
		},
	},
	{
		ID:       ExposedTransport,
		Title:    "An HTTP server answers callers that it should refuse",
		Severity: High,
		CWE:      []int{306, 346},
		OWASP:    owaspAuth,
		Description: "The server accepts a foreign Host or Origin header, or listens on every interface without " +
			"authentication. A web page in the user's browser, or another machine on the network, can then call " +
			"its tools.",
		Grading: "Only a server that listens for HTTP is checked.",
		Fix: "Listen on 127.0.0.1, refuse Host and Origin values that are not your own, and require a credential " +
			"for anything wider.",
		Example: Example{
			Language: "js",
			Flawed:   "app.listen(3000)",
			Fixed: "const hosts = [\"localhost:3000\", \"127.0.0.1:3000\"]\n" +
				"app.use(({ headers: { host, origin } }, res, next) =>\n" +
				"  hosts.includes(host) && (!origin || origin === `http://${host}`)\n" +
				"    ? next() : res.sendStatus(403))\n" +
				"app.listen(3000, \"127.0.0.1\")",
		},
	},
}
