package faults

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"berth.dev/berth/api/v1alpha1"
)

// A network is what lies between a run's replicas and the API server.
type network struct {
	// leader is the last to have written anything but its lease.
	leader     atomic.Pointer[life]
	hasWritten atomic.Bool
	bindings   atomic.Int64

	mu      sync.Mutex
	hazards []*hazard
	watches map[*watch]struct{}
}

// A call is a request of berth's.
type call struct {
	from   *life
	method string
	// action is the last part of the path, such as binding, eviction or pods. Job is the one that the path names, if any.
	action, job, pod string
	// claimant is who an eviction of some kind is said to be for.
	claimant, kind string
	// isOfJob is whether an eviction's victim has a Job for its owner.
	isOfJob bool
	// resumes is whether it is a watch that goes on from an earlier one.
	isWatch, resumes, isLease bool
}

func (c *call) isWrite() bool { return c.method != http.MethodGet && !c.isLease }

// A hazard decides what becomes of a call. It returns nil to leave it alone.
type hazard func(*call) *mishap

// A mishap is what goes wrong with a call.
type mishap struct {
	delay time.Duration
	// isLost keeps it from the API server. It, or one that loses its answer, is given the status, or with none is hung up on.
	isLost, losesAnswer bool
	status              int
}

// risk adds a hazard, until the result is called.
func (n *network) risk(h hazard) (lift func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.hazards = append(n.hazards, &h)
	return func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.hazards = slices.DeleteFunc(n.hazards, func(other *hazard) bool { return other == &h })
	}
}

// ensure adds a hazard for good, ahead of those that might let its calls through.
func (n *network) ensure(h hazard) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.hazards = slices.Insert(n.hazards, 0, &h)
}

// befall puts a call to the hazards, one call at a time.
func (n *network) befall(c *call) mishap {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, h := range n.hazards {
		if m := (*h)(c); m != nil {
			return *m
		}
	}
	return mishap{}
}

var objectOfJob = regexp.MustCompile(`/(job\d+)[^/]*`)

func (r *run) intercept(from *life, w http.ResponseWriter, request *http.Request, apiServer http.Handler) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return
	}
	request.Body = io.NopCloser(bytes.NewReader(body))
	c := r.read(from, request, body)
	r.narrow(c, request)
	m := r.network.befall(c)
	if m.delay > 0 {
		select {
		case <-time.After(m.delay):
		case <-request.Context().Done():
			return
		}
	}
	answer := httptest.NewRecorder()
	switch {
	case m.isLost:
	case c.isWatch:
		r.network.serveWatch(c, w, request, apiServer)
		return
	default:
		// A request that has got this far takes effect, even if its sender dies.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(request.Context()), time.Minute)
		defer cancel()
		apiServer.ServeHTTP(answer, request.WithContext(ctx))
		r.count(c, answer, m)
	}
	if m.isLost || m.losesAnswer {
		fail(w, c, m.status)
		return
	}
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = w.Write(answer.Body.Bytes())
}

// read describes a request, and tells the observer what the history will not show.
func (r *run) read(from *life, request *http.Request, body []byte) *call {
	at, query := request.URL.Path, request.URL.Query()
	c := &call{from: from, method: request.Method, action: path.Base(at), isLease: strings.Contains(at, "/leases"), isWatch: query.Get("watch") == "true"}
	c.resumes = c.isWatch && query.Get("sendInitialEvents") == ""
	if match := objectOfJob.FindStringSubmatch(at); match != nil {
		c.pod, c.job = match[0][1:], match[1]
	}
	if !c.isWrite() {
		return c
	}
	if last := from.deposedAfter.Load(); last == nil {
		if r.network.leader.Swap(from) != from {
			r.locked(func() {
				r.readHeirs()
				r.observer.NewLeader()
			})
		}
		r.network.hasWritten.Store(true)
	} else if c.job > *last {
		r.fail(fmt.Errorf("%s had lost its lease before %s was made, and sent %s %s", from, c.job, c.method, at))
	}
	switch {
	case c.action == "eviction":
		var eviction policyv1.Eviction
		if err := runtime.DecodeInto(scheme.Codecs.UniversalDeserializer(), body, &eviction); err != nil {
			r.fail(err)
			return c
		}
		_, c.claimant, _ = strings.Cut(eviction.Annotations[v1alpha1.EvictedForAnnotation], "/")
		c.kind = eviction.Annotations[v1alpha1.EvictionKindAnnotation]
		r.locked(func() {
			r.observer.Evicting(*eviction.DeleteOptions.Preconditions.UID, eviction.Name, c.claimant, c.kind)
			c.isOfJob = r.world.jobs[c.job] != nil && r.world.jobs[c.job].form == withOwner
		})
	case c.action == "binding":
		r.locked(func() { r.observer.Binding(c.pod) })
	case c.method == http.MethodDelete:
		r.fail(fmt.Errorf("%s went around the Eviction API with DELETE %s", from, at))
	}
	return c
}

// narrow keeps a list or a watch to the run's own objects.
func (r *run) narrow(c *call, request *http.Request) {
	query := request.URL.Query()
	switch {
	case c.method != http.MethodGet:
	case c.action == "pods" || c.action == "gangs":
		query.Set("fieldSelector", "metadata.namespace="+r.namespace)
	case c.action == "nodes" || c.action == "queues" || c.action == "pools" || c.action == "windows":
		query.Set("labelSelector", runLabel+"="+r.namespace)
	case c.action == "namespaces":
		query.Set("fieldSelector", "metadata.name="+r.namespace)
	}
	request.URL.RawQuery = query.Encode()
}

func (r *run) count(c *call, answer *httptest.ResponseRecorder, m mishap) {
	if c.action != "binding" && c.action != "eviction" {
		return
	}
	r.note("%s sent the %s of %s %s %s: %d", c.from, c.action, c.pod, c.kind, c.claimant, answer.Code)
	switch {
	case answer.Code == http.StatusCreated && c.action == "binding":
		r.network.bindings.Add(1)
	case answer.Code == http.StatusCreated:
		r.locked(func() { r.world.evictions[c.kind]++ })
	case bytes.Contains(answer.Body.Bytes(), []byte(refusal)) && !m.losesAnswer && c.from == r.network.leader.Load():
		r.locked(func() {
			r.observer.Answered(c.job)
			r.world.refusals++
		})
	}
}

func fail(w http.ResponseWriter, c *call, code int) {
	if code == 0 {
		panic(http.ErrAbortHandler)
	}
	status := apierrors.NewGenericServerResponse(code, c.method, schema.GroupResource{}, c.pod, "a fault", 0, false).ErrStatus
	if status.Kind, status.APIVersion = "Status", "v1"; code == http.StatusGone {
		status.Reason = "Expired"
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(status)
}

// A watch is one that is open. Nothing comes through it while it is stalled.
type watch struct {
	http.ResponseWriter
	*call
	ctx       context.Context
	end       context.CancelFunc
	isStalled atomic.Bool
}

func (w *watch) Write(data []byte) (int, error) {
	for w.isStalled.Load() && w.ctx.Err() == nil {
		time.Sleep(pollPeriod)
	}
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.ResponseWriter.Write(data)
}

func (w *watch) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (n *network) serveWatch(c *call, response http.ResponseWriter, request *http.Request, apiServer http.Handler) {
	w := &watch{ResponseWriter: response, call: c}
	w.ctx, w.end = context.WithCancel(request.Context())
	n.mu.Lock()
	if n.watches == nil {
		n.watches = map[*watch]struct{}{}
	}
	n.watches[w] = struct{}{}
	n.mu.Unlock()
	defer func() {
		if w.ctx.Err() != nil {
			_ = recover() // one that a fault ends is closed in good order, as by a server
		}
		w.end()
		n.mu.Lock()
		defer n.mu.Unlock()
		delete(n.watches, w)
	}()
	apiServer.ServeHTTP(w, request.WithContext(w.ctx))
}

// stall holds up some of the open watches, and returns them.
func (n *network) stall(picks func(*call) bool) (stalled watches) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for w := range n.watches {
		if slices.Contains([]string{"pods", "nodes", "gangs", "queues"}, w.action) && picks(w.call) {
			w.isStalled.Store(true)
			stalled = append(stalled, w)
		}
	}
	return stalled
}

type watches []*watch

func (ws watches) resume() {
	for _, w := range ws {
		w.isStalled.Store(false)
	}
}
