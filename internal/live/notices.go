package live

import (
	"context"
	"encoding/json"
	"hash/maphash"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/tools/record/util"

	"berth.dev/berth/api/v1alpha1"
)

// A notice is an event that does not queue behind the rest. One about an eviction has a role, and says it all as JSON too.
type notice struct {
	event
	role           v1alpha1.NoticeRole
	claimant, json string
	// due is when it no longer makes way for bindings and evictions.
	due time.Time
}

const (
	mostNoticeTries    = 12
	longestNoticeDelay = 5 * time.Second
)

var noticeSeed = maphash.MakeSeed()

func noticeOf(role v1alpha1.NoticeRole, e event, told *v1alpha1.Notice) notice {
	text, err := json.Marshal(told)
	utilruntime.Must(err)
	return notice{e, role, told.Claimant.Reference, string(text), time.Now().Add(longestNoticeDelay)}
}

func (r *reporter) notify(ctx context.Context, n notice) (again bool) {
	r.urgent.yieldFor(ctx, time.Until(n.due))
	// Its name is the same at each try, so that one which landed unheard is not told twice.
	meta := metav1.ObjectMeta{Name: util.GenerateEventName(n.pod.Name, int64(maphash.Comparable(noticeSeed, n)>>1))}
	if n.role != "" {
		meta.Labels = map[string]string{v1alpha1.NoticeLabel: string(n.role), v1alpha1.ClaimantLabel: n.claimant}
		meta.Annotations = map[string]string{v1alpha1.NoticeAnnotation: n.json}
	}
	err := r.record(ctx, n.event, meta)
	return err != nil && !apierrors.IsAlreadyExists(err) && !isRefusal(statusCode(err)) && r.notices.NumRequeues(n) < mostNoticeTries
}
