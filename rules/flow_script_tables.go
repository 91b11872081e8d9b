package rules

import "strings"

// enter gives each of a module's space-separated members the same value.
func enter[T any](table map[string]T, value T, module, members string) {
	for member := range strings.FieldsSeq(members) {
		table[strings.TrimPrefix(module+"."+member, ".")] = value
	}
}

func scriptSinks() map[string]SinkKind {
	t := map[string]SinkKind{}
	enter(t, SinkShell, "child_process", "exec execSync")
	enter(t, SinkShell, "shelljs", "exec")
	enter(t, SinkShell, "os", "system popen")
	enter(t, SinkShell, "subprocess", "getoutput getstatusoutput")
	enter(t, SinkShell, "asyncio", "create_subprocess_shell")

	enter(t, SinkProgram, "child_process", "execFile execFileSync spawn spawnSync")
	enter(t, SinkProgram, "", "execa execa.execa execa.execaSync execa.sync cross-spawn cross-spawn.spawn cross-spawn.sync")
	enter(t, SinkArgv, "subprocess", "run call check_call check_output Popen")
	enter(t, SinkArgv, "", "asyncio.create_subprocess_exec anyio.run_process git.Git().execute Bun.spawn Bun.spawnSync")

	enter(t, SinkCode, "", "eval Function builtins.eval builtins.exec")
	enter(t, SinkCode, "vm", "runInNewContext runInThisContext runInContext Script compileFunction")

	for name := range strings.FieldsSeq("readFile writeFile appendFile readdir unlink rm rmdir mkdir open opendir truncate chmod readJson writeJson outputFile remove") {
		enter(t, SinkPath, "fs", name+" "+name+"Sync")
	}
	enter(t, SinkPath, "", "fs.createReadStream fs.createWriteStream Bun.file Bun.write Deno.readTextFile Deno.writeTextFile")
	enter(t, SinkPath, "", "builtins.open io.open codecs.open aiofiles.open anyio.open_file shutil.rmtree")
	enter(t, SinkPath, "os", "open remove unlink rmdir mkdir makedirs listdir scandir walk chmod")
	enter(t, SinkPaths, "fs", "rename renameSync copyFile copyFileSync cp cpSync copy copySync move moveSync")
	enter(t, SinkPaths, "", "os.rename os.replace shutil.copy shutil.copy2 shutil.copyfile shutil.copytree shutil.move")

	enter(t, SinkURL, "", "fetch axios got ky axios.request undici.request http.get http.request urllib.request.urlopen")
	for client := range strings.FieldsSeq("axios got ky superagent requests httpx aiohttp") {
		enter(t, SinkURL, client, "get post put patch delete head")
	}
	enter(t, SinkRequest, "", "requests.request httpx.request httpx.stream aiohttp.request")
	return t
}

func scriptEffects() map[string]Effect {
	t := map[string]Effect{}
	enter(t, EffectSame, "", "util.promisify Promise.resolve Promise.all Promise.race Promise.any Object.freeze structuredClone "+
		"Array.from Set zod-to-json-schema.zodToJsonSchema zod-to-json-schema zod.toJSONSchema zod.z.toJSONSchema "+
		"asyncio.run asyncio.wait_for asyncio.create_task copy.copy copy.deepcopy textwrap.dedent inspect.cleandoc dataclasses.asdict")
	enter(t, EffectSame, "builtins", "list tuple set frozenset sorted reversed vars")
	enter(t, EffectText, "", "String JSON.stringify JSON.parse Buffer.from util.inspect encodeURI Error TypeError Request path.dirname "+
		"json.dumps json.loads yaml.dump yaml.safe_dump pprint.pformat os.fspath os.path.expanduser os.path.dirname "+
		"sqlalchemy.text sqlalchemy.sql.text urllib.request.Request pydantic.AnyUrl shlex.split")
	enter(t, EffectText, "builtins", "str repr compile Exception ValueError RuntimeError")
	enter(t, EffectDecode, "", "decodeURIComponent decodeURI urllib.parse.unquote")
	enter(t, EffectEncode, "", "encodeURIComponent URLSearchParams querystring.stringify querystring.escape qs.stringify "+
		"urllib.parse.quote urllib.parse.quote_plus urllib.parse.urlencode")
	enter(t, EffectArmour, "", "btoa base64.b64encode base64.urlsafe_b64encode binascii.hexlify")
	enter(t, EffectQuoteShell, "", "shell-quote.quote shell-escape shescape.quote shlex.quote shlex.join pipes.quote")
	enter(t, EffectQuoteSQL, "", "sqlstring.escape sqlstring.escapeId mysql.escape mysql2.escape mysql2.escapeId pg.escapeIdentifier pg.escapeLiteral")
	enter(t, EffectBasename, "", "path.basename os.path.basename sanitize-filename werkzeug.utils.secure_filename")
	enter(t, EffectFragment, "", "path.extname os.path.splitext")
	enter(t, EffectJoin, "", "path.join path.normalize")
	enter(t, EffectJoinAnchor, "", "os.path.join pathlib.Path pathlib.PurePath pathlib.PurePosixPath anyio.Path")
	enter(t, EffectResolve, "", "path.resolve fs.realpath fs.realpathSync os.path.abspath os.path.realpath os.path.normpath")
	enter(t, EffectRelative, "", "path.relative os.path.relpath")
	enter(t, EffectParseURL, "", "URL URL.parse url.parse urllib.parse.urlparse urllib.parse.urlsplit urllib.parse.urljoin httpx.URL")
	enter(t, EffectLookup, "dns", "lookup resolve resolve4 resolve6")
	enter(t, EffectLookup, "socket", "getaddrinfo gethostbyname gethostbyname_ex")
	enter(t, EffectGetenv, "", "os.getenv Deno.env.get")
	return t
}
