package testbed

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
)

// janitorScript waits for its input to close, then removes a folder and kills its own process group.
// The kernel closes that input however this program ends, so even a panic or a SIGKILL leaves nothing behind.
// The second rm is for a file that a dying process wrote during the first.
const janitorScript = `read -r _; rm -rf "$1" || rm -rf "$1"; kill -s KILL 0`

// A sandbox is a scratch folder and a process group, neither of which outlives this program.
type sandbox struct {
	dir      string
	janitor  *exec.Cmd
	lifeline io.Closer

	mu        sync.Mutex
	processes []*Process
	// connections keep its ports.
	connections []io.Closer
}

func newSandbox() (*sandbox, error) {
	dir, err := os.MkdirTemp("", "berth-")
	if err != nil {
		return nil, err
	}
	janitor := exec.Command("sh", "-c", janitorScript, "janitor", dir)
	janitor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := janitor.StdinPipe()
	if err == nil {
		err = janitor.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start the janitor: %w", err), os.Remove(dir))
	}
	return &sandbox{dir: dir, janitor: janitor, lifeline: lifeline}, nil
}

// Stop kills every process and removes every file.
func (s *sandbox) Stop() {
	for _, p := range slices.Backward(s.started()) {
		p.Kill()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, open := range append(s.connections, s.lifeline) {
		_ = open.Close()
	}
	_ = s.janitor.Wait() // it ends by its own signal
}

// Crashed describes the processes that have ended without being told to, or returns nil.
func (s *sandbox) Crashed() error {
	var crashes error
	for _, p := range s.started() {
		crashes = errors.Join(crashes, p.crashed())
	}
	return crashes
}

// Run starts the program at path. It ends with the cluster, at the latest.
func (s *sandbox) Run(path string, args ...string) (*Process, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := &Process{
		path:    path,
		args:    args,
		sandbox: s,
		logPath: s.path(fmt.Sprintf("%d-%s.log", len(s.processes), filepath.Base(path))),
	}
	if err := p.start(); err != nil {
		return nil, err
	}
	s.processes = append(s.processes, p)
	return p, nil
}

// start runs one of the programs that make builds.
func (s *sandbox) start(name string, args ...string) (*Process, error) {
	path, err := Program(name)
	if err != nil {
		return nil, err
	}
	return s.Run(path, args...)
}

func (s *sandbox) started() []*Process {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.processes)
}

func (s *sandbox) path(name string) string { return filepath.Join(s.dir, name) }

func (s *sandbox) write(name string, content []byte) error {
	return os.WriteFile(s.path(name), content, 0o600)
}
