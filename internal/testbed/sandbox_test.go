package testbed

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestStopLeavesNothingBehind(t *testing.T) {
	box, sleeper := sandboxWith(t, "sleep", "600")
	box.Stop()
	select {
	case <-sleeper.current.Load().ended:
	default:
		t.Error("the process still runs")
	}
	if exists(box.dir) {
		t.Errorf("%s is still there", box.dir)
	}
}

func TestCrashIsReportedWithItsLog(t *testing.T) {
	box, process := sandboxWith(t, "sh", "-c", "echo out of luck; exit 3")
	defer box.Stop()
	<-process.current.Load().ended
	if err := box.Crashed(); err == nil || !strings.Contains(err.Error(), "out of luck") {
		t.Errorf("Crashed() = %v, want the process's last words", err)
	}
}

// The test runs itself as the owner of a sandbox, and kills that.
// Every process in the sandbox holds the same pipe open, so the pipe ends when the last of them has.
func TestKilledOwnerLeavesNothingBehind(t *testing.T) {
	const ownerVariable = "BERTH_TESTBED_OWNER"
	if os.Getenv(ownerVariable) != "" {
		box, _ := sandboxWith(t, "sleep", "600")
		fmt.Fprintln(os.NewFile(3, "pipe"), box.dir)
		time.Sleep(10 * time.Minute)
	}

	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	owner := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	owner.Env = append(os.Environ(), ownerVariable+"=1")
	owner.ExtraFiles = []*os.File{writer}
	if err := owner.Start(); err != nil {
		t.Fatal(err)
	}
	writer.Close()
	_ = reader.SetReadDeadline(time.Now().Add(time.Minute))
	dir, _, err := bufio.NewReader(reader).ReadLine()
	if err != nil {
		t.Fatal(err)
	}

	_ = owner.Process.Kill()
	_ = owner.Wait()
	if _, err := io.ReadAll(reader); err != nil {
		t.Fatalf("a process outlives its owner: %v", err)
	}
	if exists(string(dir)) {
		t.Errorf("%s is still there", dir)
	}
}

func sandboxWith(t *testing.T, program string, args ...string) (*sandbox, *Process) {
	t.Helper()
	box, err := newSandbox()
	if err != nil {
		t.Fatal(err)
	}
	process, err := box.Run(program, args...)
	if err != nil {
		t.Fatal(err)
	}
	return box, process
}

func TestReservedPortsCanBeListenedOnAndGoToNoOneElse(t *testing.T) {
	box, err := newSandbox()
	if err != nil {
		t.Fatal(err)
	}
	defer box.Stop()
	ports, err := box.reservePorts(t.Context(), 50)
	if err != nil {
		t.Fatal(err)
	}
	listen := func(port int) int {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address(port))
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		return listener.Addr().(*net.TCPAddr).Port
	}
	for _, port := range ports {
		listen(port)
	}
	for range 3000 {
		if port := listen(0); slices.Contains(ports, port) {
			t.Fatalf("the kernel gave out %d", port)
		}
	}
}
