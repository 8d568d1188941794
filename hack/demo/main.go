// Demo starts a local cluster, submits the examples to berth one by one, and draws what happens.
package main

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"berth.dev/berth/internal/testbed"
	"berth.dev/berth/internal/web/dashboard"
)

func main() {
	pause := flag.Duration("pause", 3*time.Second, "time to read each step")
	exit := flag.Bool("exit", false, "end after the last step, and do not keep the cluster to play with")
	flag.Parse()
	if err := run(*pause, *exit); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(pause time.Duration, exit bool) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	d := &demo{screen: newScreen(os.Stdout), pause: pause}
	err := d.play(ctx, exit)
	if d.cluster != nil {
		d.cluster.Stop()
		d.screen.note("\nThe cluster is stopped and its files are removed.")
	}
	if ctx.Err() != nil {
		return nil // Ctrl-C is how the demo ends
	}
	return err
}

type demo struct {
	cluster   *testbed.Cluster
	berth     *testbed.Berth
	files     fs.FS // the checkout
	screen    *screen
	pause     time.Duration
	dashboard string // its address
	shown     string // the last picture drawn
}

func (d *demo) play(ctx context.Context, exit bool) error {
	root, err := testbed.Root()
	if err != nil {
		return err
	}
	d.files = os.DirFS(root)
	examples, err := fs.Glob(d.files, "examples/*.yaml")
	if err != nil {
		return err
	}
	if err := d.start(ctx); err != nil {
		return err
	}
	if err := d.serveDashboard(ctx); err != nil {
		return err
	}
	for _, example := range examples {
		if err := d.submit(ctx, example); err != nil {
			return fmt.Errorf("%s: %w", example, err)
		}
	}
	if err := d.finish(ctx, "finetune", "Work that waits starts as soon as it fits whole."); err != nil {
		return err
	}
	if err := d.finish(ctx, "pretrain", "Now there is room for all."); err != nil {
		return err
	}
	if err := d.submit(ctx, "docs/tutorial/urgent.yaml"); err != nil || exit {
		return err
	}
	return d.handOver(ctx, root)
}

func (d *demo) start(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	d.screen.note("Starting etcd, kube-apiserver, kube-controller-manager and kwok on loopback...")
	if d.cluster, err = testbed.Start(ctx, testbed.Options{Controllers: true, Kubelets: true}); err != nil {
		return err
	}
	d.screen.note("Starting berth...")
	if d.berth, err = d.cluster.StartBerth(ctx, "--leader-elect"); err != nil {
		return err
	}
	return d.cluster.Await(ctx, func() error { return d.berth.Probe(ctx, "/readyz") })
}

// serveDashboard does what berth ui would, until the context ends.
func (d *demo) serveDashboard(ctx context.Context) error {
	config, err := clientcmd.BuildConfigFromFlags("", d.cluster.Kubeconfig)
	if err != nil {
		return err
	}
	board, err := dashboard.Follow(ctx, config, "default", dashboard.Options{Source: "demo", SchedulerNames: []string{"berth"}}, slog.Default())
	if err != nil {
		return err
	}
	listener, err := dashboard.Listen(ctx, "127.0.0.1:0")
	if err != nil {
		return err
	}
	go func() {
		if err := board.Serve(ctx, listener); err != nil {
			d.screen.note("The dashboard has stopped: " + err.Error())
		}
	}()
	d.dashboard = listener.URL()
	d.screen.step("The dashboard is at "+d.dashboard, "Open it to watch what follows.")
	return nil
}

// submit creates an example's objects. The example's opening comment is the narration.
func (d *demo) submit(ctx context.Context, path string) error {
	text, err := fs.ReadFile(d.files, path)
	if err != nil {
		return err
	}
	objects, err := testbed.Parse(string(text))
	if err != nil {
		return err
	}
	d.screen.step("kubectl create -f "+path, openingComment(string(text)))
	for _, object := range objects {
		if err := d.cluster.CreateAll(ctx, object); err != nil {
			return err
		}
	}
	return d.showOutcome(ctx)
}

func openingComment(manifest string) string {
	var comment strings.Builder
	for line := range strings.Lines(manifest) {
		text, ok := strings.CutPrefix(line, "# ")
		if !ok {
			break
		}
		comment.WriteString(text)
	}
	return comment.String()
}

// finish has every pod of a gang succeed. The name of one that labels form goes on with a hash.
func (d *demo) finish(ctx context.Context, gang, narration string) error {
	d.screen.step(gang+" finishes", narration)
	now, err := look(ctx, d.cluster)
	if err != nil {
		return err
	}
	for id, pods := range now.pods {
		if !strings.HasPrefix(id.Name, gang) {
			continue
		}
		for _, pod := range pods {
			if err := d.cluster.Finish(ctx, pod); err != nil {
				return err
			}
		}
	}
	return d.showOutcome(ctx)
}

func (d *demo) showOutcome(ctx context.Context) error {
	step, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := d.showNextChange(step, (*snapshot).unsettled); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d.pause):
		return nil
	}
}

// handOver leaves the cluster to the user, and draws it whenever it changes. berth is then the user's to stop and start.
func (d *demo) handOver(ctx context.Context, root string) error {
	go func() {
		if d.berth.Wait(); ctx.Err() == nil {
			d.screen.step("berth has stopped", "The cluster runs on. To start it again: berth run --listen 127.0.0.1:0")
		}
	}()
	d.screen.step("Your turn", fmt.Sprintf(`In another terminal:

    export KUBECONFIG=%q PATH=%q:"$PATH" BERTH_PID=%d
    berth status
    berth explain serve

docs/tutorial.md goes on from here. Each change is drawn below, and at %s
Ctrl-C removes the cluster.`, d.cluster.Kubeconfig, filepath.Join(root, "bin"), d.berth.PID(), d.dashboard))
	for {
		if err := d.showNextChange(ctx, func(*snapshot) error { return nil }); err != nil {
			return err
		}
	}
}
