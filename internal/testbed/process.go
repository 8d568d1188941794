package testbed

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
)

// Process is a program that runs in a cluster's sandbox, with its output in a log.
type Process struct {
	path    string
	args    []string
	sandbox *sandbox
	logPath string
	current atomic.Pointer[life]
}

// A life is one run of a process, from its start to its exit.
type life struct {
	cmd       *exec.Cmd
	dismissed atomic.Bool
	ended     chan struct{}
	err       error // set before ended is closed
}

func (p *Process) start() error {
	log, err := os.OpenFile(p.logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	cmd := exec.Command(p.path, p.args...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Env = append(os.Environ(), "HOME="+p.sandbox.dir) // away from the user's own settings
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: p.sandbox.janitor.Process.Pid}
	if err := cmd.Start(); err != nil {
		return err
	}
	l := &life{cmd: cmd, ended: make(chan struct{})}
	p.current.Store(l)
	go func() {
		l.err = cmd.Wait()
		close(l.ended)
	}()
	return nil
}

// PID is the process's id, until it restarts.
func (p *Process) PID() int { return p.current.Load().cmd.Process.Pid }

// Terminate asks the process to end, waits until it has, and returns an error unless it exited with 0.
func (p *Process) Terminate(ctx context.Context) error {
	l := p.dismiss(syscall.SIGTERM)
	select {
	case <-l.ended:
		return l.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Kill ends the process with no chance to tidy up.
func (p *Process) Kill() { <-p.dismiss(syscall.SIGKILL).ended }

// Restart kills the process, if it still runs, and starts it again with the same arguments.
func (p *Process) Restart() error {
	p.Kill()
	return p.start()
}

// Signal sends the process a signal, unless it has ended.
func (p *Process) Signal(signal os.Signal) { _ = p.current.Load().cmd.Process.Signal(signal) }

// Wait returns how the process ends. That is the caller's to judge, and no longer counts as a crash.
func (p *Process) Wait() *os.ProcessState {
	l := p.current.Load()
	l.dismissed.Store(true)
	<-l.ended
	return l.cmd.ProcessState
}

func (p *Process) dismiss(signal os.Signal) *life {
	l := p.current.Load()
	l.dismissed.Store(true)
	_ = l.cmd.Process.Signal(signal) // fails only if it has ended already
	return l
}

// Log is the end of what the process has printed.
func (p *Process) Log() string {
	const most = 80
	lines := strings.SplitAfter(p.WholeLog(), "\n")
	return strings.Join(lines[max(0, len(lines)-most):], "")
}

// WholeLog is all that the process has printed.
func (p *Process) WholeLog() string {
	text, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

func (p *Process) crashed() error {
	l := p.current.Load()
	select {
	case <-l.ended:
		if !l.dismissed.Load() {
			return fmt.Errorf("%s ended unasked (%s):\n%s", filepath.Base(p.path), l.cmd.ProcessState, p.Log())
		}
	default:
	}
	return nil
}
