package history

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/trace"
)

// A cluster serves its history as an aggregated API, so the API server decides who may read which namespace's.
const (
	groupVersion = "history.berth.dev/v1alpha1"
	root         = "/apis/" + groupVersion
	// queriesAtOnce leaves the recorder its share of a small pod.
	queriesAtOnce = 2
)

// Handler serves a history to whoever reaches it.
func Handler(from Reader, log *slog.Logger) http.Handler {
	mux, turns := http.NewServeMux(), semaphore.NewWeighted(queriesAtOnce)
	discovery := metav1.APIResourceList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: groupVersion}
	serve := func(resource, kind string, isNamespaced bool, answer func(context.Context, Query, *json.Encoder) error) {
		// Discovery names no verb list, or controllers and kubectl would take these for objects.
		discovery.APIResources = append(discovery.APIResources, metav1.APIResource{Name: resource, Kind: kind, Namespaced: isNamespaced, Verbs: []string{"get"}})
		handle := func(w http.ResponseWriter, r *http.Request) {
			q, err := parseQuery(r)
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			if turns.Acquire(r.Context(), 1) != nil {
				return
			}
			defer turns.Release(1)
			w.Header().Set("Content-Type", "application/json")
			if err := answer(r.Context(), q, json.NewEncoder(w)); err != nil {
				log.Warn("cannot answer from the history", "path", r.URL.Path, "error", err)
				panic(http.ErrAbortHandler) // a part of an answer must not pass for all of it
			}
		}
		if mux.HandleFunc("GET "+root+"/"+resource, handle); isNamespaced {
			mux.HandleFunc("GET "+root+"/namespaces/{namespace}/"+resource, handle)
		}
	}
	serve("usage", "Usage", true, whole(from.Usage))
	serve("notices", "Notice", true, whole(from.Notices))
	serve("machines", "Machine", false, whole(func(ctx context.Context, _ Query) ([]trace.Node, error) { return from.Nodes(ctx) }))
	serve("runs", "Run", true, func(ctx context.Context, q Query, out *json.Encoder) error {
		if err := from.Runs(ctx, q, func(r *Run) error { return out.Encode(r) }); err != nil {
			return err
		}
		return out.Encode(nil) // the end
	})
	mux.HandleFunc("GET "+root, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(discovery) // it fails only if the caller has left
	})
	return mux
}

func whole[Answer any](ask func(context.Context, Query) (Answer, error)) func(context.Context, Query, *json.Encoder) error {
	return func(ctx context.Context, q Query, out *json.Encoder) error {
		answer, err := ask(ctx, q)
		if err != nil {
			return err
		}
		return out.Encode(answer)
	}
}

// parseQuery refuses what it does not know, since some parameters change which right the API server has checked.
func parseQuery(r *http.Request) (q Query, err error) {
	q.Namespace = r.PathValue("namespace")
	for name, values := range r.URL.Query() {
		switch name {
		case "since":
			err = q.Since.UnmarshalText([]byte(values[0]))
		case "until":
			err = q.Until.UnmarshalText([]byte(values[0]))
		case "by":
			q.By = strings.Split(values[0], ",")
			err = CheckDimensions(q.By)
		case "name":
			q.Name = values[0]
		case "timeout":
		default:
			err = errors.New("there is no such parameter")
		}
		if err != nil {
			return q, fmt.Errorf("%.64q: %w", name, err)
		}
	}
	return q, nil
}

// ErrNotServed means that a cluster has no recorder.
var ErrNotServed = errors.New("the cluster serves no history; install the chart with recorder.enabled=true, or give a file with --history")

// A Client reads the history that a cluster serves, with the caller's own rights.
type Client struct{ api rest.Interface }

// NewClient makes no request.
func NewClient(cluster *rest.Config) (*Client, error) {
	config := rest.CopyConfig(cluster)
	config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	api, err := rest.UnversionedRESTClientFor(config)
	return &Client{api}, err
}

func (c *Client) open(ctx context.Context, resource string, q Query) (io.ReadCloser, error) {
	request := c.api.Get().AbsPath(root).NamespaceIfScoped(q.Namespace, q.Namespace != "").Resource(resource).MaxRetries(0)
	params := url.Values{"by": {strings.Join(q.By, ",")}, "name": {q.Name}}
	for name, at := range map[string]time.Time{"since": q.Since, "until": q.Until} {
		if !at.IsZero() {
			params.Set(name, at.UTC().Format(time.RFC3339Nano))
		}
	}
	for name := range params {
		if value := params.Get(name); value != "" {
			request.Param(name, value)
		}
	}
	body, err := request.Stream(ctx)
	switch {
	case apierrors.IsNotFound(err):
		return nil, ErrNotServed
	case apierrors.IsServiceUnavailable(err):
		return nil, fmt.Errorf("the cluster's recorder does not answer: %w", err)
	default:
		return body, err
	}
}

func ask[Answer any](ctx context.Context, c *Client, resource string, q Query) (answer Answer, err error) {
	body, err := c.open(ctx, resource, q)
	if err != nil {
		return answer, err
	}
	defer body.Close()
	err = json.NewDecoder(body).Decode(&answer)
	return answer, err
}

// Usage is the Reader's.
func (c *Client) Usage(ctx context.Context, q Query) (*Usage, error) {
	return ask[*Usage](ctx, c, "usage", q)
}

// Notices is the Reader's.
func (c *Client) Notices(ctx context.Context, q Query) ([]inspect.Notice, error) {
	return ask[[]inspect.Notice](ctx, c, "notices", q)
}

// Nodes is the Reader's.
func (c *Client) Nodes(ctx context.Context) ([]trace.Node, error) {
	return ask[[]trace.Node](ctx, c, "machines", Query{})
}

// Runs is the Reader's.
func (c *Client) Runs(ctx context.Context, q Query, visit func(*Run) error) error {
	body, err := c.open(ctx, "runs", q)
	if err != nil {
		return err
	}
	defer body.Close()
	for runs := json.NewDecoder(body); ; {
		var r *Run
		if err := runs.Decode(&r); err != nil {
			return fmt.Errorf("the history was cut short; ask for a shorter time: %w", err)
		} else if r == nil {
			return nil
		}
		if err := visit(r); err != nil {
			return err
		}
	}
}
