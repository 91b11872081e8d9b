package flow

import "strings"

// This file is what the evaluator knows about libraries. A function is named by its
// module and path, with "()" after a step that is a call, and with "builtins." before
// Python's built-ins. Strings hold words separated by spaces.

// sinkKind says how a function uses the value that it is given.
type sinkKind uint8

// The kinds of sink.
const (
	sinkShell   sinkKind = iota + 1 // a command line
	sinkProgram                     // a program, then its arguments as a list
	sinkArgv                        // a program and its arguments, as one list or one by one
	sinkCode                        // source code
	sinkPath                        // a file's path
	sinkPaths                       // two paths
	sinkLink                        // what a new symlink leads to
	sinkURL                         // the address of a request
	sinkRequest                     // a method, then the address
)

// effectKind says what a library function does to the values that pass through it.
type effectKind uint8

// The effects.
const (
	effectSame         effectKind = iota + 1 // returns its first argument
	effectText                               // returns text that holds all of its first argument
	effectDecode                             // undoes URL encoding
	effectEncode                             // encodes for a part of a URL
	effectBase64                             // encodes as base64 or hexadecimal, which disarms text but hides no secret
	effectQuoteShell                         // quotes for a shell
	effectQuoteSQL                           // quotes for SQL
	effectQuotePattern                       // escapes for a regular expression
	effectBasename                           // drops the directories of a path
	effectFragment                           // returns a part that says little about the whole
	effectJoin                               // joins paths and removes dot segments
	effectJoinAnchor                         // joins paths; an absolute one replaces those before it
	effectResolve                            // as effectJoinAnchor, and removes dot segments
	effectRelative                           // gives the way from one path to another
	effectParseURL                           // parses a URL, perhaps against a base
	effectLookup                             // resolves a host name
	effectGetenv                             // reads one environment variable
)

const (
	// environments are the objects that hold the process's environment.
	environments = "process.env Bun.env Deno.env.toObject() os.environ"
	// statementMethods run their first argument as SQL, and little else has their names.
	statementMethods = "query execute prepare exec unsafe raw"
	// sqlMethods run their first argument as SQL if their receiver is a database.
	sqlMethods = statementMethods + " executemany executescript run all get each any one none many " +
		"$queryRawUnsafe $executeRawUnsafe fetch fetchrow fetchval fetch_all fetch_one sql read_sql read_sql_query"
	// pathMethods open the path that they are called on.
	pathMethods = "read_text read_bytes write_text write_bytes open unlink rmdir mkdir iterdir glob rglob touch"
	// movingMethods move the path that they are called on to the one that they are given.
	movingMethods = "rename replace"
	// addressFilters are packages that check the address that a request connects to.
	addressFilters = "request-filtering-agent ssrf-req-filter ssrf-agent got-ssrf advocate safehttpx"

	// transports serve MCP over HTTP. Setting one of transportOptions, or using one of transportGuards, is a defence.
	transports = "StreamableHTTPServerTransport NodeStreamableHTTPServerTransport SSEServerTransport " +
		"SseServerTransport StreamableHTTPSessionManager"
	transportOptions = "enableDnsRebindingProtection allowedHosts allowedOrigins"
	transportGuards  = "createMcpExpressApp createMcpHonoApp hostHeaderValidation localhostHostValidation " +
		"requireBearerAuth mcpAuthRouter timingSafeEqual security_settings TransportSecuritySettings " +
		"TrustedHostMiddleware AuthenticationMiddleware RequireAuthMiddleware compare_digest"

	// graphQLSenders may be given a GraphQL document, and messageSenders a mail or a request as text.
	graphQLSenders = "stringify dumps post request rawRequest query mutate mutation graphql gql execute execute_async"
	messageSenders = "sendmail write end send sendall from btoa b64encode urlsafe_b64encode"
	// loggers are those that hide nothing by themselves.
	loggers    = "console process.stderr sys.stderr logging logging.getLogger() loguru.logger"
	logMethods = "log trace debug info warn warning error exception critical write"

	// contentMethods return the content of a file or a reply, in some form.
	contentMethods = "json text read buffer arrayBuffer toString decode encode strip"
	// entryNames are the fields that hold the name of an archive's entry, and entryLinks the fields and
	// methods that give its target, if it is a symlink.
	entryNames = "filename name entryName path"
	entryLinks = "linkname linkpath read readAsText readFile getData"
	// resolvingParser is the name that an XML parser with external entities goes by.
	resolvingParser = "lxml.etree.XMLParser(resolve_entities)"
)

// readerKind says what a function does with the content that it is given first.
type readerKind uint8

// The kinds of reader.
const (
	readerDecodes    readerKind = iota + 1 // returns it in another form
	readerLoads                            // builds objects from it
	readerLoadsFile                        // the same, and takes a path too
	readerParses                           // parses it as XML
	readerParsesFile                       // the same, and takes a path too
	readerUnzips                           // opens it as an archive
	readerUntars                           // the same, for one whose entries are not checked when it is unpacked
)

// aliases rename a module or member to the one that the tables use.
var aliases = map[string]string{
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
}

// programWrappers maps an object whose methods are a program's subcommands to that program.
var programWrappers = map[string]string{"git.Git()": "git"}

var (
	sinks   = sinkTable()
	effects = effectTable()
	readers = readerTable()
)

// enter gives each of a module's space-separated members the same value.
func enter[T any](table map[string]T, value T, module, members string) {
	for member := range strings.FieldsSeq(members) {
		table[strings.TrimPrefix(module+"."+member, ".")] = value
	}
}

func sinkTable() map[string]sinkKind {
	t := map[string]sinkKind{}
	enter(t, sinkShell, "child_process", "exec execSync")
	enter(t, sinkShell, "shelljs", "exec")
	enter(t, sinkShell, "os", "system popen")
	enter(t, sinkShell, "subprocess", "getoutput getstatusoutput")
	enter(t, sinkShell, "asyncio", "create_subprocess_shell")
	enter(t, sinkShell, "", "ssh2.Client().exec node-ssh.NodeSSH().execCommand asyncssh.connect().run")
	enter(t, sinkShell, "fabric.Connection()", "run sudo")

	enter(t, sinkProgram, "child_process", "execFile execFileSync spawn spawnSync")
	enter(t, sinkProgram, "", "execa execa.execa execa.execaSync execa.sync cross-spawn cross-spawn.spawn")
	enter(t, sinkProgram, "", "cross-spawn.sync")
	enter(t, sinkArgv, "subprocess", "run call check_call check_output Popen")
	enter(t, sinkArgv, "", "asyncio.create_subprocess_exec anyio.run_process git.Git().execute Bun.spawn")
	enter(t, sinkArgv, "", "Bun.spawnSync")

	enter(t, sinkCode, "", "eval Function builtins.eval builtins.exec")
	enter(t, sinkCode, "vm", "runInNewContext runInThisContext runInContext Script compileFunction")

	const fileFunctions = "readFile writeFile appendFile readdir unlink rm rmdir mkdir open opendir truncate chmod " +
		"readJson writeJson outputFile remove"
	for name := range strings.FieldsSeq(fileFunctions) {
		enter(t, sinkPath, "fs", name+" "+name+"Sync")
	}
	enter(t, sinkPath, "", "fs.createReadStream fs.createWriteStream Bun.file Bun.write Deno.readTextFile")
	enter(t, sinkPath, "", "Deno.writeTextFile")
	enter(t, sinkPath, "", "builtins.open io.open codecs.open aiofiles.open anyio.open_file shutil.rmtree")
	enter(t, sinkPath, "", "gzip.open bz2.open lzma.open")
	enter(t, sinkPath, "os", "open remove unlink rmdir mkdir makedirs listdir scandir walk chmod")
	enter(t, sinkPaths, "fs", "rename renameSync copyFile copyFileSync cp cpSync copy copySync move moveSync")
	enter(t, sinkPaths, "", "os.rename os.replace shutil.copy shutil.copy2 shutil.copyfile shutil.copytree")
	enter(t, sinkPaths, "", "shutil.move")
	enter(t, sinkLink, "", "fs.symlink fs.symlinkSync os.symlink")

	enter(t, sinkURL, "", "fetch axios got ky axios.request undici.request http.get http.request")
	enter(t, sinkURL, "", "urllib.request.urlopen")
	for client := range strings.FieldsSeq("axios got ky superagent requests httpx aiohttp") {
		enter(t, sinkURL, client, "get post put patch delete head")
	}
	enter(t, sinkRequest, "", "requests.request httpx.request httpx.stream aiohttp.request")
	return t
}

func readerTable() map[string]readerKind {
	t := map[string]readerKind{}
	enter(t, readerDecodes, "", "base64.b64decode base64.urlsafe_b64decode builtins.bytes.fromhex atob")
	enter(t, readerDecodes, "", "io.BytesIO io.StringIO zlib.decompress gzip.decompress")
	for module := range strings.FieldsSeq("pickle _pickle dill cloudpickle marshal") {
		enter(t, readerLoads, module, "load loads Unpickler")
	}
	enter(t, readerLoads, "yaml", "load load_all full_load unsafe_load unsafe_load_all")
	enter(t, readerLoads, "", "jsonpickle.decode js-yaml.load node-serialize.unserialize funcster.deepDeserialize")
	enter(t, readerLoadsFile, "", "joblib.load torch.load numpy.load pandas.read_pickle shelve.open")
	enter(t, readerParses, "", "lxml.etree.fromstring lxml.etree.XML xml.sax.make_parser().feed xml.sax.parseString")
	enter(t, readerParses, "", "libxmljs.parseXml libxmljs.parseXmlString libxmljs2.parseXml libxmljs2.parseXmlString")
	enter(t, readerParsesFile, "", "lxml.etree.parse lxml.etree.iterparse xml.sax.make_parser().parse xml.sax.parse")
	enter(t, readerUnzips, "", "zipfile.ZipFile adm-zip unzipper.Open.file unzipper.Open.buffer")
	enter(t, readerUntars, "", "tarfile.open tarfile.TarFile")
	return t
}

func effectTable() map[string]effectKind {
	t := map[string]effectKind{}
	enter(t, effectSame, "", "util.promisify Promise.resolve Promise.all Promise.race Promise.any Object.freeze")
	enter(t, effectSame, "", "structuredClone Array.from Set zod-to-json-schema.zodToJsonSchema zod-to-json-schema")
	enter(t, effectSame, "", "zod.toJSONSchema zod.z.toJSONSchema asyncio.run asyncio.wait_for asyncio.create_task")
	enter(t, effectSame, "", "copy.copy copy.deepcopy textwrap.dedent inspect.cleandoc dataclasses.asdict")
	enter(t, effectSame, "builtins", "list tuple set frozenset sorted reversed vars")
	enter(t, effectText, "", "String JSON.stringify JSON.parse Buffer.from util.inspect encodeURI Error TypeError")
	enter(t, effectText, "", "Request path.dirname json.dumps json.loads yaml.dump yaml.safe_dump pprint.pformat")
	enter(t, effectText, "", "os.fspath os.path.expanduser os.path.dirname sqlalchemy.text sqlalchemy.sql.text")
	enter(t, effectText, "", "urllib.request.Request pydantic.AnyUrl shlex.split")
	enter(t, effectText, "builtins", "str repr compile Exception ValueError RuntimeError")
	enter(t, effectDecode, "", "decodeURIComponent decodeURI urllib.parse.unquote")
	enter(t, effectEncode, "", "encodeURIComponent URLSearchParams querystring.stringify querystring.escape")
	enter(t, effectEncode, "", "qs.stringify urllib.parse.quote urllib.parse.quote_plus urllib.parse.urlencode")
	enter(t, effectBase64, "", "btoa base64.b64encode base64.urlsafe_b64encode binascii.hexlify")
	enter(t, effectQuoteShell, "", "shell-quote.quote shell-escape shescape.quote shlex.quote shlex.join")
	enter(t, effectQuoteShell, "", "pipes.quote")
	enter(t, effectQuoteSQL, "", "sqlstring.escape sqlstring.escapeId mysql.escape mysql2.escape mysql2.escapeId")
	enter(t, effectQuoteSQL, "", "pg.escapeIdentifier pg.escapeLiteral")
	enter(t, effectQuotePattern, "", "re.escape RegExp.escape escape-string-regexp lodash.escapeRegExp")
	enter(t, effectBasename, "", "path.basename os.path.basename sanitize-filename werkzeug.utils.secure_filename")
	enter(t, effectFragment, "", "path.extname os.path.splitext")
	enter(t, effectJoin, "", "path.join path.normalize")
	enter(t, effectJoinAnchor, "", "os.path.join pathlib.Path pathlib.PurePath pathlib.PurePosixPath anyio.Path")
	enter(t, effectResolve, "", "path.resolve fs.realpath fs.realpathSync os.path.abspath os.path.realpath")
	enter(t, effectResolve, "", "os.path.normpath")
	enter(t, effectRelative, "", "path.relative os.path.relpath")
	enter(t, effectParseURL, "", "URL URL.parse url.parse urllib.parse.urlparse urllib.parse.urlsplit")
	enter(t, effectParseURL, "", "urllib.parse.urljoin httpx.URL")
	enter(t, effectLookup, "dns", "lookup resolve resolve4 resolve6")
	enter(t, effectLookup, "socket", "getaddrinfo gethostbyname gethostbyname_ex")
	enter(t, effectGetenv, "", "os.getenv Deno.env.get")
	return t
}
