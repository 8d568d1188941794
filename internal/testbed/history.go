package testbed

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// followed holds the folders in etcd of the kinds that Follow tells of.
var followed = []string{"/registry/pods/", "/registry/minions/", "/registry/scheduling.berth.dev/"}

var errBroken = errors.New("the history is broken")

// Follow tells of every write to a pod, node, Gang or Queue, in the one order in which they were stored, until the
// context ends. It reads etcd, since the API server's watches have no order among kinds, and skip writes when it restarts.
func (c *Cluster) Follow(ctx context.Context, tell func(object client.Object, gone bool)) error {
	h := history{url: c.store + "/v3/watch", decoder: serializer.NewCodecFactory(c.Scheme()).UniversalDeserializer(), tell: tell}
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		if err := h.watch(ctx); errors.Is(err, errBroken) {
			return err
		}
	}
	return nil
}

type history struct {
	url     string
	decoder runtime.Decoder
	tell    func(client.Object, bool)
	told    int64 // the last revision
}

// A stored value, a write and a watch's message are as etcd's JSON gateway gives them.
type (
	stored struct {
		Key      []byte `json:"key"`
		Value    []byte `json:"value"`
		Revision int64  `json:"mod_revision,string"`
	}
	write struct {
		Type   string `json:"type"`
		After  stored `json:"kv"`
		Before stored `json:"prev_kv"`
	}
	message struct {
		Result struct {
			Compacted string  `json:"compact_revision"`
			Writes    []write `json:"events"`
		} `json:"result"`
	}
)

func (h *history) watch(ctx context.Context) error {
	body, err := json.Marshal(map[string]map[string]any{"create_request": {
		"key": []byte("/registry/"), "range_end": []byte("/registry0"), "start_revision": h.told + 1, "prev_kv": true,
	}})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	for messages := json.NewDecoder(response.Body); ; {
		var next message
		if err := messages.Decode(&next); err != nil {
			return err
		}
		if next.Result.Compacted != "" {
			return fmt.Errorf("%w: etcd has forgotten revision %d", errBroken, h.told+1)
		}
		for _, w := range next.Result.Writes {
			if err := h.pass(w); err != nil {
				return fmt.Errorf("%w: %s: %w", errBroken, w.After.Key, err)
			}
		}
	}
}

func (h *history) pass(w write) error {
	h.told = w.After.Revision
	if !slices.ContainsFunc(followed, func(folder string) bool { return bytes.HasPrefix(w.After.Key, []byte(folder)) }) {
		return nil
	}
	value, gone := w.After.Value, w.Type == "DELETE"
	if gone {
		value = w.Before.Value
	}
	decoded, err := runtime.Decode(h.decoder, value)
	if object, is := decoded.(client.Object); is {
		h.tell(object, gone)
	}
	return err
}
