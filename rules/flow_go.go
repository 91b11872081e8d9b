package rules

import "strings"

// GoRole says what a Go library function does with the values that it is given.
type GoRole uint8

// The roles. GoFunction.Argument says which operand a role is about.
const (
	GoExec         GoRole = iota + 1 // starts a program; its arguments follow as a list
	GoSQL                            // runs SQL
	GoFile                           // opens, lists or changes a file
	GoFiles                          // the same for two paths
	GoRequest                        // makes an HTTP request; later operands are its body
	GoAuthenticate                   // adds a credential to a request
	GoSetEntry                       // sets a header or query parameter

	GoGetenv  // reads one environment variable
	GoEnviron // reads them all
	GoHome    // returns the home directory

	GoSame           // returns the operand, or something that stands for it
	GoFormat         // fills a format string
	GoJoinText       // joins a list with a separator
	GoSplit          // cuts text into parts
	GoFragment       // returns a part that says little about the whole
	GoHost           // returns a URL's host
	GoReplace        // replaces text
	GoReplaceMatches // replaces what a pattern matches
	GoWrite          // adds text to a buffer
	GoPrint          // fills a format string into a buffer
	GoDecode         // fills the next operand from this one
	GoGetEntry       // returns the tool argument that the next operand names
	GoError          // returns an error that is never nil

	GoJoinPath   // joins paths and removes dot segments
	GoCleanPath  // removes dot segments
	GoRelative   // gives the way from one path to another
	GoBase       // keeps a path inside its directory
	GoEscapeURL  // encodes for a part of a URL
	GoQuoteShell // quotes for a shell
	GoQuoteSQL   // quotes for SQL

	GoHasPrefix // checks how text starts
	GoHasSuffix // checks how text ends
	GoContains  // looks for a substring, or for any of some characters
	GoMember    // checks that the operand is in a list, or equals another
	GoMatch     // matches the pattern in the operand before
	GoIsLocal   // checks that a path stays inside its directory
	GoIsAbs     // checks that a path is absolute
	GoParse     // fails unless the operand is a number, an id or the like
	GoCheckIP   // classifies an address
	GoParseIP   // returns nil unless the operand is an IP address
	GoEachRune  // hands each character to a function
)

// GoFunction is what is known of one library function.
type GoFunction struct {
	Role GoRole
	// Argument indexes the operands, of which a method's receiver is the first.
	Argument int
}

// GoFlow is what the data flow analysis of Go knows about libraries. Strings
// hold words separated by spaces.
type GoFlow struct {
	// Functions is keyed by "import/path.Function" or "import/path.Type.Method",
	// without any major version.
	Functions map[string]GoFunction
	// SDKs are the modules that define tools.
	SDKs string
	// Transparent are the packages whose other functions return what they are
	// given, in some form. Those of any other package return clean values.
	Transparent string
	// PrivateFiles are parts of the paths of files that hold credentials.
	PrivateFiles string
	// Shells and Interpreters run the text that follows a flag such as -c.
	Shells, Interpreters string
	// Optionless programs have no option that does harm.
	Optionless string
	// ValueOptions take the next argument as their value.
	ValueOptions string
}

// Go returns the sources, sinks and sanitisers of Go.
func Go() GoFlow {
	functions := map[string]GoFunction{}
	for _, row := range goFunctions {
		for owner := range strings.FieldsSeq(row.owners) {
			for name := range strings.FieldsSeq(row.names) {
				functions[owner+"."+name] = GoFunction{row.role, row.argument}
			}
		}
	}
	return GoFlow{
		Functions: functions,
		SDKs:      "github.com/modelcontextprotocol/go-sdk github.com/mark3labs/mcp-go",
		Transparent: "strings bytes fmt errors slices maps io bufio path path/filepath net net/url regexp strconv cmp os " +
			"encoding/json encoding/base64 encoding/hex html github.com/spf13/cast github.com/google/shlex",
		PrivateFiles: ".ssh/id_ .aws/credentials .git-credentials .netrc .docker/config.json /etc/shadow /proc/self/environ",
		Shells:       "sh bash zsh dash ash ksh cmd cmd.exe powershell powershell.exe pwsh",
		Interpreters: "node python python3 ruby perl php osascript",
		Optionless:   "echo printf true false sleep",
		ValueOptions: "m e C f o b c u t H d X message file output format name namespace context config dir directory path author " +
			"since until title body label selector type url user host port model id set value filter query repo grep regexp",
	}
}

const (
	goSQL     = "database/sql.DB database/sql.Tx database/sql.Conn github.com/jmoiron/sqlx.DB github.com/jmoiron/sqlx.Tx"
	goPgx     = "github.com/jackc/pgx.Conn github.com/jackc/pgx.Tx github.com/jackc/pgx/pgxpool.Pool github.com/jackc/pgx/pgxpool.Conn"
	goRequest = "github.com/mark3labs/mcp-go/mcp.CallToolRequest"
	goPaths   = "path path/filepath"
	goText    = "strings bytes"
	goBuffers = "strings.Builder bytes.Buffer"
)

var goFunctions = []struct {
	role          GoRole
	argument      int
	owners, names string
}{
	{GoExec, 0, "os/exec golang.org/x/sys/execabs", "Command"},
	{GoExec, 1, "os/exec golang.org/x/sys/execabs", "CommandContext"},
	{GoExec, 0, "os syscall", "StartProcess Exec ForkExec"},
	{GoSQL, 1, goSQL, "Query QueryRow Exec Prepare Queryx QueryRowx MustExec NamedExec NamedQuery"},
	{GoSQL, 2, goSQL, "QueryContext QueryRowContext ExecContext PrepareContext QueryxContext QueryRowxContext Select Get"},
	{GoSQL, 3, goSQL, "SelectContext GetContext"},
	{GoSQL, 2, goPgx, "Query QueryRow Exec"},
	{GoSQL, 1, "gorm.io/gorm.DB", "Raw Exec Order"},
	{GoFile, 0, "os io/ioutil", "Open OpenFile Create ReadFile WriteFile ReadDir Remove RemoveAll Mkdir MkdirAll Chmod Truncate"},
	{GoFile, 0, "path/filepath", "Walk WalkDir Glob"},
	{GoFiles, 0, "os", "Rename Link Symlink"},
	{GoRequest, 0, "net/http", "Get Head Post PostForm"},
	{GoRequest, 1, "net/http.Client github.com/go-resty/resty.Request", "Get Head Post PostForm Put Patch Delete"},
	{GoRequest, 1, "net/http", "NewRequest"},
	{GoRequest, 2, "net/http", "NewRequestWithContext"},
	{GoAuthenticate, 0, "net/http.Request", "SetBasicAuth"},
	{GoSetEntry, 0, "net/http.Header net/url.Values", "Set Add"},

	{GoGetenv, 0, "os syscall", "Getenv LookupEnv"},
	{GoEnviron, 0, "os syscall", "Environ"},
	{GoHome, 0, "os", "UserHomeDir"},

	{GoSame, 0, goText, "TrimSpace Trim TrimLeft TrimRight TrimPrefix TrimSuffix ToLower ToUpper Clone NewReader NewBuffer NewBufferString"},
	{GoSame, 0, goBuffers + " net/url.URL", "String Bytes"},
	{GoSame, 0, "path/filepath", "ToSlash FromSlash"},
	{GoSame, 0, "regexp", "MustCompile Compile"},
	{GoSame, 0, "net/url", "Parse ParseRequestURI"},
	{GoSame, 0, "encoding/json", "NewDecoder"},
	{GoSame, 0, goRequest, "GetArguments GetRawArguments"},
	{GoFormat, 0, "fmt", "Sprintf"},
	{GoJoinText, 0, goText, "Join"},
	{GoSplit, 0, goText, "Split SplitN Fields Cut"},
	{GoFragment, 0, goPaths, "Ext"},
	{GoHost, 0, "net/url.URL", "Hostname"},
	{GoReplace, 0, goText, "Replace ReplaceAll"},
	{GoReplaceMatches, 1, "regexp.Regexp", "ReplaceAllString ReplaceAllLiteralString"},
	{GoWrite, 0, goBuffers, "WriteString Write"},
	{GoPrint, 0, "fmt", "Fprintf"},
	{GoDecode, 0, "encoding/json github.com/mitchellh/mapstructure github.com/go-viper/mapstructure encoding/json.Decoder " + goRequest, "Unmarshal Decode BindArguments"},
	{GoGetEntry, 0, goRequest, "GetString RequireString GetStringSlice RequireStringSlice"},
	{GoGetEntry, 0, "github.com/mark3labs/mcp-go/mcp", "ParseString ParseArgument ParseStringMap"},
	{GoError, 0, "errors fmt", "New Errorf"},

	{GoJoinPath, 0, goPaths, "Join"},
	{GoCleanPath, 0, goPaths, "Clean Abs EvalSymlinks"},
	{GoRelative, 1, "path/filepath", "Rel"},
	{GoBase, 0, goPaths, "Base Localize"},
	{GoBase, 1, "github.com/cyphar/filepath-securejoin", "SecureJoin"},
	{GoEscapeURL, 0, "net/url net/url.Values", "PathEscape QueryEscape Encode"},
	{GoQuoteShell, 0, "github.com/kballard/go-shellquote github.com/alessio/shellescape al.essio.dev/pkg/shellescape", "Join Quote"},
	{GoQuoteSQL, 0, "github.com/lib/pq github.com/jackc/pgx.Identifier", "QuoteIdentifier QuoteLiteral Sanitize"},

	{GoHasPrefix, 0, goText, "HasPrefix"},
	{GoHasSuffix, 0, goText, "HasSuffix"},
	{GoContains, 0, goText, "Contains ContainsAny ContainsRune"},
	{GoMember, 1, "slices", "Contains"},
	{GoMember, 0, "strings", "EqualFold"},
	{GoMatch, 1, "regexp regexp.Regexp", "MatchString Match"},
	{GoIsLocal, 0, "path/filepath io/fs", "IsLocal ValidPath"},
	{GoIsAbs, 0, goPaths, "IsAbs"},
	{GoParse, 0, "strconv", "Atoi ParseInt ParseUint ParseFloat ParseBool"},
	{GoParse, 0, "github.com/google/uuid encoding/hex time", "DecodeString ParseDuration Validate"},
	{GoParse, 0, "github.com/google/uuid", "Parse"},
	{GoParse, 1, "time", "Parse"},
	{GoParseIP, 0, "net", "ParseIP"},
	{GoEachRune, 0, "strings", "ContainsFunc IndexFunc"},
	{GoEachRune, 1, "strings", "Map"},
	{GoCheckIP, 0, "net.IP net/netip.Addr", "IsLoopback IsPrivate"},
}
