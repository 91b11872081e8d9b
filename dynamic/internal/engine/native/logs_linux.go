package native

import (
	"io"
	"slices"

	"github.com/mcpscan/mcpscan/internal/trace"
)

// logFile is a log that the server may hold open. Writing to it then gives no event.
type logFile struct {
	path string
	// read is how much of it has been recorded.
	read int64
}

func (s *session) noteLogs(events []trace.Event) {
	const maxLogs = 16
	for _, e := range events {
		isLog := e.Op == trace.Write && e.Effective() && trace.IsLogFile(e.Path)
		isKnown := isLog && slices.ContainsFunc(s.logs, func(l logFile) bool { return l.path == e.Path })
		if isLog && !isKnown && len(s.logs) < maxLogs {
			s.logs = append(s.logs, logFile{path: e.Path})
		}
	}
}

// readLogs returns what the logs have gained, while there is room.
func (s *session) readLogs() (gained []trace.Log) {
	for i := range s.logs {
		log := &s.logs[i]
		size := s.root.Stat(log.path).Size
		if size == log.read || s.bytes >= maxEventBytes {
			continue
		}
		if size < log.read {
			log.read = 0 // It was started afresh.
		}
		data, err := s.readFrom(log.path, log.read)
		if err != nil {
			continue
		}
		log.read += int64(len(data))
		gained = append(gained, trace.Log{Time: trace.Now(), File: log.path, Data: data})
	}
	return gained
}

// readFrom returns the next part of a file that grows, and counts it against the room for events.
func (s *session) readFrom(name string, offset int64) ([]byte, error) {
	file, err := s.root.Open(name)
	if err != nil {
		return nil, err
	}
	data, _ := io.ReadAll(io.NewSectionReader(file, offset, trace.MaxBody)) // Any part is of use.
	_ = file.Close()
	s.bytes += len(data)
	return data, nil
}
