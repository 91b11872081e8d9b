package golang

import "strings"

// functionRole says what a Go library function does with the values that it is given.
type functionRole uint8

// The roles. libraryFunction.Argument says which operand a role is about.
const (
	roleExec         functionRole = iota + 1 // starts a program; its arguments follow as a list
	roleSQL                                  // runs SQL
	roleFile                                 // opens, lists or changes a file
	roleFiles                                // the same for two paths
	roleRequest                              // makes an HTTP request; later operands are its body
	roleAuthenticate                         // adds a credential to a request
	roleSetEntry                             // sets a header or query parameter

	roleRemoteShell  // has a shell on another machine run a line
	roleGraphQL      // is given a GraphQL document, in any operand
	roleEncodeJSON   // writes a value as JSON
	roleMongo        // is given a MongoDB filter
	roleMail         // sends a whole message
	rolePattern      // compiles a regular expression
	roleQuotePattern // escapes for a regular expression
	roleRewrite      // applies a table of replacements
	roleArchive      // opens an archive to read it
	roleLog          // logs its operands
	roleWriteTo      // writes the next operand to this one

	roleSend         // sends a request that was built before
	rolePartOfReply  // returns a part of a reply, or its parameters
	roleEntryContent // opens an entry of an archive
	roleXMLParser    // makes a parser of libxml2's with these options
	roleXML          // has libxml2 parse a document
	roleXMLFile      // the same for a file

	roleGetenv           // reads one environment variable
	roleEnviron          // reads them all
	roleHome             // returns the home directory
	roleWorkingDirectory // returns the current directory

	roleSame           // returns the operand, or something that stands for it
	roleFormat         // fills a format string
	roleJoinText       // joins a list with a separator
	roleSplit          // cuts text into parts
	roleFragment       // returns a part that says little about the whole
	roleHost           // returns a URL's host
	roleReplace        // replaces text
	roleReplaceMatches // replaces what a pattern matches
	roleWrite          // adds text to a buffer
	rolePrint          // fills a format string into a buffer
	roleDecode         // fills the next operand from this one
	roleGetEntry       // returns the tool argument that the next operand names
	roleError          // returns an error that is never nil

	roleEncodeBytes // encodes as base64 or hexadecimal, which disarms text but hides no secret

	roleJoinPath   // joins paths and removes dot segments
	roleCleanPath  // removes dot segments
	roleRelative   // gives the way from one path to another
	roleBase       // keeps a path inside its directory
	roleEscapeURL  // encodes for a part of a URL
	roleQuoteShell // quotes for a shell
	roleQuoteSQL   // quotes for SQL

	roleHasPrefix // checks how text starts
	roleHasSuffix // checks how text ends
	roleContains  // looks for a substring, or for any of some characters
	roleMember    // checks that the operand is in a list, or equals another
	roleMatch     // matches the pattern in the operand before
	roleIsLocal   // checks that a path stays inside its directory
	roleIsAbs     // checks that a path is absolute
	roleParse     // fails unless the operand is a number, an id or the like
	roleCheckIP   // classifies an address
	roleParseIP   // returns nil unless the operand is an IP address
	roleEachRune  // hands each character to a function
)

// libraryFunction is what is known of one library function.
type libraryFunction struct {
	Role functionRole
	// Argument indexes the operands, of which a method's receiver is the first.
	Argument int
}

// Strings in these tables hold words separated by spaces.
const (
	// sdkModules are the modules that define tools.
	sdkModules = "github.com/modelcontextprotocol/go-sdk github.com/mark3labs/mcp-go"
	// transparentPackages are those whose unlisted functions return what they are given,
	// in some form. The functions of any other package return clean values.
	transparentPackages = "strings bytes fmt errors slices maps io bufio path path/filepath net net/url regexp " +
		"strconv cmp encoding/json encoding/base64 encoding/hex html github.com/spf13/cast github.com/google/shlex"

	sqlHandles = "database/sql.DB database/sql.Tx database/sql.Conn " +
		"github.com/jmoiron/sqlx.DB github.com/jmoiron/sqlx.Tx"
	pgxHandles = "github.com/jackc/pgx.Conn github.com/jackc/pgx.Tx " +
		"github.com/jackc/pgx/pgxpool.Pool github.com/jackc/pgx/pgxpool.Conn"
	decoders = "encoding/json encoding/json.Decoder " +
		"github.com/mitchellh/mapstructure github.com/go-viper/mapstructure"
	shellQuoters    = "github.com/kballard/go-shellquote github.com/alessio/shellescape al.essio.dev/pkg/shellescape"
	toolRequest     = "github.com/mark3labs/mcp-go/mcp.CallToolRequest"
	mongoCollection = "go.mongodb.org/mongo-driver/mongo.Collection"
	libxml2         = "github.com/lestrrat-go/libxml2"
	gokogiri        = "github.com/jbowtie/gokogiri/xml github.com/moovweb/gokogiri/xml"
	pathPackages    = "path path/filepath"
	textPackages    = "strings bytes"
	buffers         = "strings.Builder bytes.Buffer"
)

// libraryFunctions is keyed by "import/path.Function" or "import/path.Type.Method", without any major version.
var libraryFunctions = func() map[string]libraryFunction {
	functions := map[string]libraryFunction{}
	for _, row := range libraryRows {
		for owner := range strings.FieldsSeq(row.owners) {
			for name := range strings.FieldsSeq(row.names) {
				functions[owner+"."+name] = libraryFunction{row.role, row.argument}
			}
		}
	}
	return functions
}()

var libraryRows = []struct {
	role          functionRole
	argument      int
	owners, names string
}{
	{roleExec, 0, "os/exec golang.org/x/sys/execabs", "Command"},
	{roleExec, 1, "os/exec golang.org/x/sys/execabs", "CommandContext"},
	{roleExec, 0, "os syscall", "StartProcess Exec ForkExec"},
	{roleSQL, 1, sqlHandles, "Query QueryRow Exec Prepare Queryx QueryRowx MustExec NamedExec NamedQuery"},
	{roleSQL, 2, sqlHandles, "QueryContext QueryRowContext ExecContext PrepareContext"},
	{roleSQL, 2, sqlHandles, "QueryxContext QueryRowxContext Select Get"},
	{roleSQL, 3, sqlHandles, "SelectContext GetContext"},
	{roleSQL, 2, pgxHandles, "Query QueryRow Exec"},
	{roleSQL, 1, "gorm.io/gorm.DB", "Raw Exec Order"},
	{roleFile, 0, "os io/ioutil", "Open OpenFile Create ReadFile WriteFile ReadDir"},
	{roleFile, 0, "os", "Remove RemoveAll Mkdir MkdirAll Chmod Truncate"},
	{roleFile, 0, "path/filepath", "Walk WalkDir Glob"},
	{roleFiles, 0, "os", "Rename Link Symlink"},
	{roleRequest, 0, "net/http", "Get Head Post PostForm"},
	{roleRequest, 1, "net/http.Client github.com/go-resty/resty.Request", "Get Head Post PostForm Put Patch Delete"},
	{roleRequest, 1, "net/http", "NewRequest"},
	{roleRequest, 2, "net/http", "NewRequestWithContext"},
	{roleAuthenticate, 0, "net/http.Request", "SetBasicAuth"},
	{roleSetEntry, 0, "net/http.Header net/url.Values", "Set Add"},

	{roleRemoteShell, 1, "golang.org/x/crypto/ssh.Session", "Run Start Output CombinedOutput"},
	{roleGraphQL, 0, "github.com/machinebox/graphql", "NewRequest"},
	{roleGraphQL, 0, "github.com/hasura/go-graphql-client.Client", "Exec ExecRaw"},
	{roleEncodeJSON, 0, "encoding/json", "Marshal MarshalIndent"},
	{roleGraphQL, 0, "encoding/json.Encoder", "Encode"},
	{roleMongo, 2, mongoCollection, "Find FindOne FindOneAndUpdate FindOneAndDelete CountDocuments"},
	{roleMongo, 2, mongoCollection, "UpdateOne UpdateMany DeleteOne DeleteMany ReplaceOne"},
	{roleMail, 4, "net/smtp", "SendMail"},
	{rolePattern, 0, "regexp", "MustCompile Compile"},
	{roleQuotePattern, 0, "regexp", "QuoteMeta"},
	{roleRewrite, 1, "strings.Replacer", "Replace"},
	{roleArchive, 0, "archive/zip archive/tar", "OpenReader NewReader"},
	{roleLog, 0, "log log.Logger", "Print Printf Println Fatal Fatalf Fatalln"},
	{roleLog, 0, "log/slog log/slog.Logger", "Debug Info Warn Error DebugContext InfoContext WarnContext ErrorContext"},
	{roleWriteTo, 0, "fmt", "Fprint Fprintln"},
	{roleWriteTo, 0, "io", "WriteString"},
	{roleWriteTo, 0, "io.Writer net.Conn", "Write"},

	{roleSend, 1, "net/http.Client", "Do"},
	{rolePartOfReply, 0, "net/http.Header", "Get"},
	{rolePartOfReply, 0, "mime", "ParseMediaType"},
	{rolePartOfReply, 0, "github.com/go-resty/resty.Response", "Body String Header"},
	{roleEntryContent, 0, "archive/zip.File", "Open"},
	{roleXMLParser, 0, libxml2 + "/parser", "New"},
	{roleXML, 1, libxml2 + "/parser.Parser", "Parse ParseString ParseReader"},
	{roleXML, 0, libxml2, "Parse ParseString ParseReader"},
	{roleXML, 0, gokogiri, "Parse"},
	{roleXMLFile, 0, gokogiri, "ReadFile"},

	{roleGetenv, 0, "os syscall", "Getenv LookupEnv"},
	{roleEnviron, 0, "os syscall", "Environ"},
	{roleHome, 0, "os", "UserHomeDir"},
	{roleWorkingDirectory, 0, "os", "Getwd"},

	{roleSame, 0, textPackages, "TrimSpace Trim TrimLeft TrimRight TrimPrefix TrimSuffix ToLower ToUpper"},
	{roleSame, 0, textPackages, "Clone NewReader NewBuffer NewBufferString"},
	{roleSame, 0, buffers + " net/url.URL", "String Bytes"},
	{roleSame, 0, "path/filepath", "ToSlash FromSlash"},
	{roleSame, 0, "net/url", "Parse ParseRequestURI"},
	{roleSame, 0, "encoding/json", "NewDecoder"},
	{roleSame, 0, "os/exec.Cmd", "StdinPipe"},
	{roleSame, 0, toolRequest, "GetArguments GetRawArguments"},
	{roleFormat, 0, "fmt", "Sprintf"},
	{roleJoinText, 0, textPackages, "Join"},
	{roleSplit, 0, textPackages, "Split SplitN Fields Cut"},
	{roleFragment, 0, pathPackages, "Ext"},
	{roleHost, 0, "net/url.URL", "Hostname"},
	{roleReplace, 0, textPackages, "Replace ReplaceAll"},
	{roleReplaceMatches, 1, "regexp.Regexp", "ReplaceAllString ReplaceAllLiteralString"},
	{roleWrite, 0, buffers, "WriteString Write"},
	{rolePrint, 0, "fmt", "Fprintf"},
	{roleDecode, 0, decoders + " " + toolRequest, "Unmarshal Decode BindArguments"},
	{roleGetEntry, 0, toolRequest, "GetString RequireString GetStringSlice RequireStringSlice"},
	{roleGetEntry, 0, "github.com/mark3labs/mcp-go/mcp", "ParseString ParseArgument ParseStringMap"},
	{roleError, 0, "errors fmt", "New Errorf"},

	{roleJoinPath, 0, pathPackages, "Join"},
	{roleCleanPath, 0, pathPackages, "Clean Abs EvalSymlinks"},
	{roleRelative, 1, "path/filepath", "Rel"},
	{roleBase, 0, pathPackages, "Base Localize"},
	{roleBase, 1, "github.com/cyphar/filepath-securejoin", "SecureJoin"},
	{roleEscapeURL, 0, "net/url net/url.Values", "PathEscape QueryEscape Encode"},
	{roleEncodeBytes, 1, "encoding/base64.Encoding encoding/base32.Encoding", "EncodeToString"},
	{roleEncodeBytes, 0, "encoding/hex", "EncodeToString"},
	{roleQuoteShell, 0, shellQuoters, "Join Quote"},
	{roleQuoteSQL, 0, "github.com/lib/pq github.com/jackc/pgx.Identifier", "QuoteIdentifier QuoteLiteral Sanitize"},

	{roleHasPrefix, 0, textPackages, "HasPrefix"},
	{roleHasSuffix, 0, textPackages, "HasSuffix"},
	{roleContains, 0, textPackages, "Contains ContainsAny ContainsRune"},
	{roleMember, 1, "slices", "Contains"},
	{roleMember, 0, "strings", "EqualFold"},
	{roleMatch, 1, "regexp regexp.Regexp", "MatchString Match"},
	{roleIsLocal, 0, "path/filepath io/fs", "IsLocal ValidPath"},
	{roleIsAbs, 0, pathPackages, "IsAbs"},
	{roleParse, 0, "strconv", "Atoi ParseInt ParseUint ParseFloat ParseBool"},
	{roleParse, 0, "github.com/google/uuid encoding/hex time", "DecodeString ParseDuration Validate"},
	{roleParse, 0, "github.com/google/uuid", "Parse"},
	{roleParse, 1, "time", "Parse"},
	{roleParseIP, 0, "net", "ParseIP"},
	{roleEachRune, 0, "strings", "ContainsFunc IndexFunc"},
	{roleEachRune, 1, "strings", "Map"},
	{roleCheckIP, 0, "net.IP net/netip.Addr", "IsLoopback IsPrivate"},
}
