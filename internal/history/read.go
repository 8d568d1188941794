package history

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"math"

	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/trace"
)

// mostNotices bounds an answer.
const mostNotices = 2000

// Runs is the Reader's.
func (f *File) Runs(ctx context.Context, q Query, visit func(*Run) error) error {
	_, end, err := f.period(ctx)
	if err != nil {
		return err
	}
	return f.eachRun(ctx, func(r *Run) error {
		r.Ended = cmp.Or(r.Ended, max(end, r.Started))
		return visit(r)
	}, "WHERE submitted >= ? AND submitted < ? AND ? IN ('', namespace) ORDER BY submitted, uid", millis(q.Since), cmp.Or(millis(q.Until), math.MaxInt64), q.Namespace)
}

func (f *File) eachRun(ctx context.Context, visit func(*Run) error, clauses string, args ...any) error {
	return f.each(ctx, func(rows *sql.Rows) error {
		var r Run
		if err := rows.Scan(r.fields()...); err != nil {
			return err
		}
		return visit(&r)
	}, "SELECT * FROM runs "+clauses, args...)
}

// Notices is the Reader's. It returns all of a gang's, since the outcome is told of only one of its pods.
func (f *File) Notices(ctx context.Context, q Query) (notices []inspect.Notice, err error) {
	scope := "?1 = ''"
	if q.Namespace != "" {
		scope = "namespace = ?1"
	}
	err = f.each(ctx, func(rows *sql.Rows) error {
		var n inspect.Notice
		var encoded []byte
		err := cmp.Or(rows.Scan(&n.Namespace, &n.Pod, &n.Role, &encoded), json.Unmarshal(encoded, &n.Notice))
		notices = append(notices, n)
		return err
	}, "SELECT namespace, pod, role, notice FROM notices WHERE "+scope+" AND time >= ?2 AND time < ?3"+
		" AND (?4 = '' OR instr(gang, ?4) = 1 OR gang IN (SELECT gang FROM notices WHERE "+scope+" AND instr(pod, ?4) = 1)) ORDER BY time DESC LIMIT ?5",
		q.Namespace, millis(q.Since), cmp.Or(millis(q.Until), math.MaxInt64), q.Name, mostNotices)
	return notices, err
}

// Nodes is the Reader's.
func (f *File) Nodes(ctx context.Context) (nodes []trace.Node, err error) {
	err = f.each(ctx, func(rows *sql.Rows) error {
		var n trace.Node
		err := rows.Scan(&n.Name, &n.GPUs, &n.MilliCPU, &n.Memory)
		nodes = append(nodes, n)
		return err
	}, "SELECT * FROM nodes ORDER BY name")
	return nodes, err
}
