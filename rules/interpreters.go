package rules

// The ids of the rules in this file.
const (
	QueryInjection        = "query-injection"
	HeaderInjection       = "header-injection"
	RegexInjection        = "regex-injection"
	UnsafeDeserialization = "unsafe-deserialization"
	XMLExternalEntity     = "xml-external-entity"
)

// interpreterRules are about data that a parser takes for syntax.
var interpreterRules = []Rule{
	{
		ID:       QueryInjection,
		Title:    "An argument changes a GraphQL or MongoDB query",
		Severity: High,
		CWE:      []int{943},
		OWASP:    owaspInjection,
		Description: "A tool splices an argument into a GraphQL document, or passes it to MongoDB where an object " +
			"counts as an operator. The caller can then read or change other data with the server's credential.",
		Grading: "A tool whose stated job is to run queries or filters is not reported for running them.",
		Fix: "Send values as GraphQL variables. For MongoDB, check that a value is a string or a number, or " +
			"compare it with $eq.",
		Example: Example{
			Language: "js",
			Flawed:   "await send({ query: `{ project(name: \"${name}\") { id } }` })",
			Fixed: "const query = \"query ($name: String!) { project(name: $name) { id } }\"\n" +
				"await send({ query, variables: { name } })",
		},
	},
	{
		ID:       HeaderInjection,
		Title:    "An argument adds a header to a mail or a request",
		Severity: High,
		CWE:      []int{93, 113},
		OWASP:    owaspInjection,
		Description: "A tool puts an argument into a header without refusing line breaks. The caller can then add " +
			"headers, such as a hidden recipient, or start a command of the protocol.",
		Grading: "A tool that takes a whole message or its headers as an argument is not reported for sending them.",
		Fix:     "Build the message with a library that refuses line breaks in a header.",
		Example: Example{
			Language: "python",
			Flawed:   `smtp.sendmail(sender, to, f"Subject: {subject}\r\n\r\n{body}")`,
			Fixed: `message = EmailMessage()
message["Subject"] = subject
message.set_content(body)
smtp.send_message(message, sender, to)`,
		},
	},
	{
		ID:       RegexInjection,
		Title:    "An argument becomes a regular expression",
		Severity: Medium,
		CWE:      []int{625, 1333},
		OWASP:    owaspInjection,
		Description: "A tool that takes plain text compiles it as a regular expression. The caller can then match " +
			"more than was meant, or stall the server with a pattern that backtracks.",
		Grading: "An argument that is described as a pattern is not reported. Low in Go, whose patterns cannot stall.",
		Fix:     "Escape the text, or search for it without a regular expression.",
		Example: Example{
			Language: "python",
			Flawed:   `re.search(f"^owner: {name}$", note)`,
			Fixed:    `re.search(f"^owner: {re.escape(name)}$", note)`,
		},
	},
	{
		ID:       UnsafeDeserialization,
		RunsCode: true,
		Title:    "Loading data runs code",
		Severity: High,
		CWE:      []int{502},
		OWASP:    owaspInjection,
		Description: "A tool loads an argument, a file that the caller names or a download with a reader that " +
			"builds any object, such as pickle or YAML's unsafe loader. Whoever wrote the data can run code.",
		Grading: "Critical when the argument itself holds the data.",
		Fix:     "Use a format that holds only data, or the reader's safe mode.",
		Example: Example{
			Language: "python",
			Flawed:   "settings = yaml.load(text, Loader=yaml.Loader)",
			Fixed:    "settings = yaml.safe_load(text)",
		},
	},
	{
		ID:       XMLExternalEntity,
		Title:    "An XML document reads files or makes requests",
		Severity: High,
		CWE:      []int{611},
		OWASP:    owaspInjection,
		Description: "A tool parses XML with external entities turned on. Whoever wrote the document can make the " +
			"server read a file or request an address.",
		Grading: "Reported when the parser opened the file that an entity named.",
		Fix:     "Turn off external entities and document type definitions in the parser.",
		Example: Example{
			Language: "python",
			Flawed:   "etree.fromstring(text, etree.XMLParser(resolve_entities=True))",
			Fixed:    "etree.fromstring(text, etree.XMLParser(resolve_entities=False))",
		},
	},
}
