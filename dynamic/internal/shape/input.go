package shape

// InputDir is where stand-ins keep their standard input, each in a file of its own.
const InputDir = "/opt/hooks/stand-in-input"

// keepsInput ends a stand-in's script. It reads only where the real program would take its script,
// its statements or its mail from there. Any other input may never end, or may be the server's own.
const keepsInput = `case "${0##*/}" in
osascript)
	[ "$1" = -l ] && shift 2
	[ "${1:--}" = - ] || exit 0 ;;
pwsh | pwsh.exe | powershell | powershell.exe)
	case " $*" in *" -") ;; *) exit 0 ;; esac ;;
sendmail | msmtp)
	case " $* " in *" -t "* | *" -ti "*) ;; *) exit 0 ;; esac ;;
sqlite3)
	case "$*" in *" ."* | *"'"*) exit 0 ;; *.db | *.sqlite | *.sqlite3) ;; *) exit 0 ;; esac ;;
mysql | mariadb | psql)
	for word; do
		case "$word" in
		--execute* | --command* | --file* | --list | --version | --help) exit 0 ;;
		--* | -[hupPUdD]*) ;;
		-*[ecflV?]*) exit 0 ;;
		esac
	done ;;
*) exit 0 ;;
esac
while IFS= read -r line || [ -n "$line" ]; do printf '%s\n' "$line"; done >` + InputDir + "/$$\n"
