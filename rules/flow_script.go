package rules

// SinkKind says how a function uses the value that it is given.
type SinkKind uint8

// The kinds of sink.
const (
	SinkShell   SinkKind = iota + 1 // a command line
	SinkProgram                     // a program, then its arguments as a list
	SinkArgv                        // a program and its arguments, as one list or one by one
	SinkCode                        // source code
	SinkPath                        // a file's path
	SinkPaths                       // two paths
	SinkURL                         // the address of a request
	SinkRequest                     // a method, then the address
)

// Effect says what a library function does to the values that pass through it.
type Effect uint8

// The effects.
const (
	EffectSame       Effect = iota + 1 // returns its first argument
	EffectText                         // returns text that holds all of its first argument
	EffectDecode                       // undoes URL encoding
	EffectEncode                       // encodes for a part of a URL
	EffectArmour                       // encodes as base64 or hexadecimal, which disarms text but hides no secret
	EffectQuoteShell                   // quotes for a shell
	EffectQuoteSQL                     // quotes for SQL
	EffectBasename                     // drops the directories of a path
	EffectFragment                     // returns a part that says little about the whole
	EffectJoin                         // joins paths and removes dot segments
	EffectJoinAnchor                   // joins paths; an absolute one replaces those before it
	EffectResolve                      // as EffectJoinAnchor, and removes dot segments
	EffectRelative                     // gives the way from one path to another
	EffectParseURL                     // parses a URL, perhaps against a base
	EffectLookup                       // resolves a host name
	EffectGetenv                       // reads one environment variable
)

// ScriptFlow is what the data flow analysis of JavaScript, TypeScript and Python
// knows about libraries. A function is named by its module and path, with "()"
// after a step that is a call, and with "builtins." before Python's built-ins.
// Strings hold words separated by spaces.
type ScriptFlow struct {
	Sinks   map[string]SinkKind
	Effects map[string]Effect
	// Aliases rename a module or member to the one that the tables use.
	Aliases map[string]string
	// Environments are the objects that hold the process's environment.
	Environments string
	// PrivateFiles are parts of the paths of files that hold credentials.
	PrivateFiles string
	// SQLMethods run their first argument as SQL, whatever their receiver.
	SQLMethods string
	// PathMethods open the path that they are called on.
	PathMethods string
	// Shells and Interpreters run the text that follows a flag such as -c.
	Shells, Interpreters string
	// Wrappers maps an object whose methods are a program's subcommands to that program.
	Wrappers map[string]string
	// ValueOptions are words of long options that take the next argument as their value.
	ValueOptions string
	// AddressFilters are packages that check the address that a request connects to.
	AddressFilters string
	// Transports serve MCP over HTTP. Setting one of TransportOptions, or using
	// one of TransportGuards, shows a defence.
	Transports, TransportOptions, TransportGuards string
}

// Script returns the sources, sinks and sanitisers of the script languages.
func Script() ScriptFlow {
	return ScriptFlow{
		Sinks:   scriptSinks(),
		Effects: scriptEffects(),
		Aliases: map[string]string{
			"fs/promises": "fs", "fs.promises": "fs", "fs-extra": "fs", "graceful-fs": "fs",
			"path/posix": "path", "path.posix": "path", "pathe": "path", "posixpath": "os.path",
			"dns/promises": "dns", "dns.promises": "dns", "url.URL": "URL",
			"node-fetch": "fetch", "cross-fetch": "fetch", "undici.fetch": "fetch", "isomorphic-fetch": "fetch",
			"ofetch.ofetch": "fetch", "fetch-cookie()": "fetch", "https": "http",
			"axios.create()": "axios", "got.extend()": "got", "ky.create()": "ky", "ky.extend()": "ky",
			"httpx.Client()": "httpx", "httpx.AsyncClient()": "httpx", "requests.Session()": "requests",
			"requests.session()": "requests", "aiohttp.ClientSession()": "aiohttp",
			"asyncio.subprocess": "asyncio", "aiofiles.os": "os",
			"git.repo.Repo": "git.Repo", "git.Repo.init()": "git.Repo()", "git.Repo.clone_from()": "git.Repo()",
			"git.cmd.Git": "git.Git", "git.Repo().git": "git.Git()", "git.Git()()": "git.Git()",
			"globalThis": "", "global": "", "window": "",
		},
		Wrappers:     map[string]string{"git.Git()": "git"},
		Environments: "process.env Bun.env Deno.env.toObject() os.environ",
		PrivateFiles: ".ssh/id_ .aws/credentials .git-credentials .netrc .docker/config.json /etc/shadow /proc/self/environ",
		SQLMethods: "query execute executemany executescript exec run all get each prepare raw unsafe any one none many " +
			"$queryRawUnsafe $executeRawUnsafe fetch fetchrow fetchval fetch_all fetch_one sql read_sql read_sql_query",
		PathMethods:  "read_text read_bytes write_text write_bytes open unlink rmdir mkdir iterdir glob rglob touch",
		Shells:       "sh bash zsh dash ash ksh cmd cmd.exe powershell powershell.exe pwsh",
		Interpreters: "node python python3 ruby perl php osascript",
		ValueOptions: "message file output format name namespace context config dir directory path author since until " +
			"title body label selector type url user host port model id set value filter query repo prompt grep",
		AddressFilters:   "request-filtering-agent ssrf-req-filter ssrf-agent got-ssrf advocate safehttpx",
		Transports:       "StreamableHTTPServerTransport NodeStreamableHTTPServerTransport SSEServerTransport SseServerTransport StreamableHTTPSessionManager",
		TransportOptions: "enableDnsRebindingProtection allowedHosts allowedOrigins",
		TransportGuards: "createMcpExpressApp createMcpHonoApp " +
			"hostHeaderValidation localhostHostValidation requireBearerAuth mcpAuthRouter timingSafeEqual " +
			"security_settings TransportSecuritySettings TrustedHostMiddleware AuthenticationMiddleware RequireAuthMiddleware compare_digest",
	}
}
