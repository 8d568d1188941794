package operator

import (
	"cmp"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"berth.dev/berth/internal/model"
)

func segmentName(number int) string { return "segment-" + strconv.Itoa(number) }

// segmentSize returns 0 if there are no segments.
func (d *drafting) segmentSize(ofTemplate map[string]string) int {
	text := cmp.Or(d.annotations[SegmentKey], ofTemplate[SegmentKey])
	if text == "" {
		return 0
	}
	size := d.MinimumIn("annotation "+SegmentKey, text)
	d.Require(size > 0, "annotation "+SegmentKey, "must be at least 1")
	return size
}

// segments splits so many pods by their indexes. The last segment may be short.
func (d *drafting) segments(pods int, ofTemplate map[string]string) (segments []*model.GroupSpec) {
	topology, size := constraintIn(labels.Merge(d.annotations, ofTemplate), "segment-"), d.Segments.Size
	for first := 0; first < pods && d.mayHave(len(segments)+1); first += size {
		segments = append(segments, d.leaf(segmentName(len(segments)), int64(min(size, pods-first)), topology))
	}
	return segments
}

func segmentOf(c *Chain, _ *corev1.Pod, spec *model.PodSpec) string {
	segments := c.Layout.Segments
	if spec.Index == 0 && segments.LeaderApart {
		return "leader"
	}
	return segmentName(max(spec.Index-segments.Shift, 0) / segments.Size)
}
