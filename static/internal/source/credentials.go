package source

import "github.com/mcpscan/mcpscan/internal/words"

// IsConnectionString reports whether a variable is named like the address of a
// database or broker, which holds its password.
func IsConnectionString(name string) bool {
	const stores = "database db postgres postgresql pg sql mysql mariadb mssql redis mongo mongodb amqp rabbitmq"
	w := words.Of(name)
	switch {
	case w.Has("sqlite firebase rest api http public docs"): // a file, or a web address with a key of its own
		return false
	case w.Ends("string str"):
		return w.Has("connection conn")
	}
	return w.Ends("url uri dsn") && w.Has(stores) || len(w) == 1 && w.Ends("dsn")
}

// IsPublic reports whether a variable's name says that its value may be shown.
func IsPublic(name string) bool {
	w := words.Of(name)
	return w.Has("public publishable") && !w.Has("secret private password")
}
