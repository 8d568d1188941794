package dashboard

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"berth.dev/berth/internal/feed"
	"berth.dev/berth/internal/history"
)

// recalled is how far back the evictions go where a cluster has a recorder. Events last about an hour.
const recalled = 7 * 24 * time.Hour

// recall adds the evictions and the use that the cluster's history has, if it has one that may be read.
func (r *reader) recall(ctx context.Context, cluster *rest.Config) {
	client, err := history.NewClient(cluster)
	if err != nil {
		return
	}
	q := history.Query{Since: time.Now().Add(-recalled)}
	notices, err := client.Notices(ctx, q)
	if q.Namespace = r.namespace; apierrors.IsForbidden(err) {
		notices, _ = client.Notices(ctx, q)
	}
	changes := make([]feed.Change[digest], len(notices))
	for i := range notices {
		changes[i].After = &digest{notice: &notices[i]}
	}
	r.replace(changes)
	r.recallUse(ctx, client)
}
