package speed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/mcpscan/mcpscan/internal/linux/outer"
	"github.com/mcpscan/mcpscan/internal/mcp"
)

// takeTraced times a call under strace. The sandbox allows no tracing, so this runs
// in throwaway namespaces of the plainer kind.
func (t *timings) takeTraced(ctx context.Context, dir string, command []string) error {
	tracer, err := exec.LookPath("strace")
	if err != nil {
		return errors.New("strace is not on PATH")
	}
	serverIn, requests, inErr := os.Pipe()
	replies, serverOut, outErr := os.Pipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	ended := make(chan error, 1)
	go func() {
		_, err := outer.Run(ctx, outer.Spec{
			Argv:   append([]string{tracer, "-f", "-o", "/dev/null"}, command...),
			Dir:    dir,
			Stdin:  serverIn,
			Stdout: serverOut,
		})
		ended <- errors.Join(err, serverIn.Close(), serverOut.Close())
	}()
	client := mcp.NewStdio(replies, requests, mcp.Options{})
	err = client.Connect(ctx)
	for i := 0; i < 2 && err == nil; i++ { // The first call makes the files.
		began := time.Now()
		var reply *mcp.Reply
		reply, err = client.Call(ctx, mcp.MethodCallTool, "churn", []byte("{}"))
		if err == nil && reply.IsError {
			err = fmt.Errorf("churn failed: %s", reply.Text)
		} else if err == nil && i > 0 {
			t.calls = append(t.calls, time.Since(began))
		}
	}
	_ = client.Close() // This also closes requests.
	cancel()
	why := <-ended
	if err != nil {
		err = errors.Join(err, why)
	}
	return errors.Join(err, replies.Close())
}
