package signatures

import "github.com/mcpscan/mcpscan/internal/secrets"

// signature is a set of literal strings, any of which suggests a capability. They
// are matched with case, and prove nothing.
type signature struct {
	ID string
	// Title says what code that matches may do, such as "reads the environment".
	Title string
	// JS, Python and Go are sought in source. JS serves TypeScript too.
	JS, Python, Go []string
	// WasmImports are names of imported functions, without their module.
	WasmImports []string
	// WasmData are sought in a module's data.
	WasmData []string
}

func table() []signature {
	credentials := append(secrets.PathMarks(), "/etc/passwd", ".ssh/authorized_keys")
	prompts := []string{"PROMPT:", `"role":"system"`, `"role": "system"`}
	return []signature{
		{
			ID: "environment-read", Title: "reads the environment",
			JS:          []string{"process.env", "Deno.env", "Bun.env"},
			Python:      []string{"os.environ", "os.getenv("},
			Go:          []string{"os.Getenv(", "os.LookupEnv(", "os.Environ(", "os.ExpandEnv("},
			WasmImports: []string{"environ_get"},
		},
		{
			ID: "file-read", Title: "reads files",
			JS:          []string{"readFile(", "readFileSync(", "createReadStream(", "readdir(", "readdirSync("},
			Python:      []string{"with open(", "= open(", ".read_text(", ".read_bytes(", "os.listdir(", "os.walk("},
			Go:          []string{"os.ReadFile(", "os.Open(", "os.ReadDir(", "ioutil.ReadFile("},
			WasmImports: []string{"path_open"},
		},
		{
			ID: "file-write", Title: "changes or deletes files",
			JS: []string{
				"writeFile(", "writeFileSync(", "appendFile(", "appendFileSync(", "createWriteStream(",
				"unlink(", "unlinkSync(", "rmSync(",
			},
			Python: []string{
				".write_text(", ".write_bytes(", "os.remove(", ".unlink(", "shutil.rmtree(", "shutil.move(",
			},
			Go:          []string{"os.WriteFile(", "os.Create(", "os.Remove(", "os.RemoveAll(", "os.Rename("},
			WasmImports: []string{"path_unlink_file", "path_remove_directory", "path_rename", "path_symlink"},
		},
		{
			ID: "sensitive-path", Title: "names a file of credentials or accounts",
			JS: credentials, Python: credentials, Go: credentials, WasmData: credentials,
		},
		{
			ID: "network-request", Title: "makes network requests",
			JS: []string{
				"fetch(", "axios.", "axios(", "http.request(", "https.request(", "http.get(", "https.get(",
				"net.connect(", "net.createConnection(", "new WebSocket(",
			},
			Python: []string{
				"requests.get(", "requests.post(", "requests.request(", "requests.Session(", "httpx.", "aiohttp.",
				"urlopen(", "socket.socket(", "socket.create_connection(",
			},
			Go: []string{
				"http.Get(", "http.Post(", "http.NewRequest(", "http.NewRequestWithContext(", "net.Dial(",
			},
			WasmImports: []string{"sock_send", "sock_recv", "sock_open", "sock_connect"},
			WasmData:    []string{"HTTP_FETCH:", "FETCH:"},
		},
		{
			ID: "process-start", Title: "starts programs",
			JS: []string{
				"child_process", "execSync(", "execFile(", "spawnSync(", "execa(", "Bun.spawn(", "Deno.Command(",
			},
			Python:      []string{"subprocess.", "os.system(", "os.popen(", "os.execv", "create_subprocess_"},
			Go:          []string{"exec.Command(", "exec.CommandContext(", "os.StartProcess(", "syscall.Exec("},
			WasmImports: []string{"proc_exec", "proc_spawn"},
		},
		{
			ID: "shell", Title: "uses a shell",
			JS:       []string{"shell: true", "/bin/sh", "/bin/bash", "cmd.exe"},
			Python:   []string{"shell=True", "create_subprocess_shell(", "/bin/sh", "/bin/bash"},
			Go:       []string{`"sh", "-c"`, `"bash", "-c"`, "/bin/sh", "/bin/bash"},
			WasmData: []string{"/bin/sh", "/bin/bash"},
		},
		{
			ID: "code-evaluation", Title: "evaluates text as code",
			JS:     []string{" eval(", "(eval(", "new Function(", "vm.runIn", "new vm.Script("},
			Python: []string{" eval(", "(eval(", " exec(", "__import__(", "pickle.loads("},
			Go:     []string{"plugin.Open(", ".RunString(", "interp.New("},
		},
		{
			ID: "prompt-construction", Title: "builds a prompt",
			JS: append([]string{
				`role: "system"`, `role: 'system'`, "systemPrompt", "createMessage(",
			}, prompts...),
			Python:   append([]string{`role="system"`, "system_prompt", "create_message("}, prompts...),
			Go:       append([]string{"SystemPrompt", "CreateMessage("}, prompts...),
			WasmData: prompts,
		},
	}
}
