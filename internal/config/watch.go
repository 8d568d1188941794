package config

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// settleTime lets a writer finish, since the first half of a file may well be valid.
	settleTime = 250 * time.Millisecond
	// searchPeriod is how often a missing file is looked for. Its folder may be gone too, and the watch with it.
	searchPeriod = time.Second
)

// A Watcher has the last good settings of a file that may change.
type Watcher struct {
	file    File
	log     *slog.Logger
	current atomic.Pointer[Config]
	changed chan struct{}
	refused atomic.Bool

	folders *fsnotify.Watcher
	route   route
	refusal string // the last that was logged, while it stands
}

// Watch reads the file, and then reads it again after each change until the context ends.
func (f File) Watch(ctx context.Context, log *slog.Logger) (*Watcher, error) {
	settings, err := f.Read()
	if err != nil {
		return nil, err
	}
	w := &Watcher{file: f, log: log, changed: make(chan struct{}, 1)}
	w.current.Store(&settings)
	if f.Path == "" {
		return w, nil
	}
	if w.folders, err = fsnotify.NewWatcher(); err != nil {
		return nil, fmt.Errorf("watch %s: %w", f.Path, err)
	}
	if err := w.follow(); err != nil {
		_ = w.folders.Close()
		return nil, fmt.Errorf("watch %s: %w", f.Path, err)
	}
	go w.run(ctx)
	return w, nil
}

// Current returns the settings in force.
func (w *Watcher) Current() Config { return *w.current.Load() }

// IsRefused reports whether the file is invalid, so that Current is older than it.
func (w *Watcher) IsRefused() bool { return w.refused.Load() }

// Changed receives after Current has changed, once or more.
func (w *Watcher) Changed() <-chan struct{} { return w.changed }

func (w *Watcher) run(ctx context.Context) {
	defer w.folders.Close()
	due := time.NewTimer(settleTime) // it may have changed before the watch began
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-w.folders.Events:
			if w.isConcernedBy(event) {
				due.Reset(settleTime)
			}
		case err := <-w.folders.Errors:
			w.log.Debug("a change to the configuration may have been missed", "error", err)
			due.Reset(settleTime)
		case <-due.C:
			if w.follow() != nil {
				due.Reset(searchPeriod)
			}
			w.reload()
		}
	}
}

// A route is the entry that a path names, and the file to which that leads if it is a link.
type route struct{ entry, target string }

func routeOf(path string) (r route, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return route{}, err
	}
	folder, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return route{}, err
	}
	r.entry = filepath.Join(folder, filepath.Base(path))
	r.target, err = filepath.EvalSymlinks(path)
	return r, err
}

// follow watches folders, not the file, which editors and ConfigMap volumes replace rather than write to.
func (w *Watcher) follow() (err error) {
	if w.route, err = routeOf(w.file.Path); err != nil {
		return err
	}
	folders := []string{filepath.Dir(w.route.entry), filepath.Dir(w.route.target)}
	for _, folder := range w.folders.WatchList() {
		if !slices.Contains(folders, folder) {
			_ = w.folders.Remove(folder) // it may be gone
		}
	}
	for _, folder := range folders {
		if err := w.folders.Add(folder); err != nil {
			return err
		}
	}
	return nil
}

func (w *Watcher) isConcernedBy(event fsnotify.Event) bool {
	if event.Name == w.route.entry || event.Name == w.route.target {
		return true
	}
	if event.Op == fsnotify.Write { // to a neighbour, such as berth's log
		return false
	}
	now, _ := routeOf(w.file.Path)
	return now != w.route || event.Name == filepath.Dir(now.entry)
}

func (w *Watcher) reload() {
	settings, err := w.file.Read()
	w.refused.Store(err != nil)
	switch {
	case err != nil && err.Error() != w.refusal:
		w.refusal = err.Error()
		w.log.Error("configuration refused; the last good one stays in force", "error", err)
	case err == nil && (w.refusal != "" || !reflect.DeepEqual(settings, w.Current())):
		w.refusal = ""
		w.current.Store(&settings)
		select {
		case w.changed <- struct{}{}:
		default:
		}
		w.log.Info("configuration reloaded", "file", w.file.Path)
	}
}
