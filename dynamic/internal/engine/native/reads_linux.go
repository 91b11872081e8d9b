package native

import (
	"io"

	"github.com/mcpscan/mcpscan/dynamic/internal/shape"
)

// maxReadBytes bounds the notes that are taken from the hooks at a time.
const maxReadBytes = 4 << 20

func (s *session) SetShapes(view shape.View) { s.sinkhole.SetShapes(view) }

func (s *session) OnPolling(stop func()) { s.sinkhole.OnPolling(stop) }

func (s *session) TakeReads() []byte {
	info, err := s.reads.Stat()
	if err != nil {
		return nil
	}
	notes, _ := io.ReadAll(io.NewSectionReader(s.reads, s.readBytes, maxReadBytes)) // Any part is of use.
	s.readBytes = info.Size()
	return notes
}
