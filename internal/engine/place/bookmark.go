package place

import "berth.dev/berth/internal/model"

// A bookmark is how far something that is worked out node by node has followed the cluster.
type bookmark struct {
	level  *model.Level
	cursor model.Cursor
}

// advance returns the nodes that have changed since the last call, some perhaps many times, and some gone. It
// reports false if all must be looked at afresh.
func (b *bookmark) advance(c model.View, level *model.Level) (touched []*model.Node, ok bool) {
	touched, ok = c.TouchedSince(b.cursor)
	ok = ok && b.level == level
	b.level, b.cursor = level, c.Cursor()
	return touched, ok
}
