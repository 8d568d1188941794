package history

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/trace"
)

// A batch is what one transaction stores.
type batch struct {
	// from is where the file must end, and to where it then does.
	from, to Millis
	isGap    bool
	runs     []*Run
	notices  map[types.UID]inspect.Notice
	// nodes is nil unless they have changed, and cutoff 0 unless what ended before it is to go.
	nodes  []trace.Node
	cutoff Millis
}

// putRun never changes a run whose end is known, so a pod that is seen again counts once.
var putRun = "INSERT OR REPLACE INTO runs SELECT ?1" + strings.Repeat(", ?", len(new(Run).fields())-1) +
	" WHERE NOT EXISTS (SELECT 1 FROM runs WHERE uid = ?1 AND ended > 0 AND outcome != 'unknown')"

// A writer runs statements until one fails.
type writer struct {
	ctx      context.Context
	tx       *sql.Tx
	prepared map[string]*sql.Stmt
	err      error
}

func (w *writer) exec(statement string, args ...any) (rows int64) {
	if w.err == nil && w.prepared[statement] == nil {
		w.prepared[statement], w.err = w.tx.PrepareContext(w.ctx, statement)
	}
	var result sql.Result
	if w.err == nil {
		result, w.err = w.prepared[statement].ExecContext(w.ctx, args...)
	}
	if w.err == nil {
		rows, w.err = result.RowsAffected()
	}
	return rows
}

// write stores all of a batch or none of it.
func (f *File) write(ctx context.Context, b *batch) error {
	tx, err := f.db.BeginTx(ctx, nil)
	if err != nil {
		return f.fault(err)
	}
	defer tx.Rollback() //nolint:errcheck // it fails once the transaction is committed
	w := &writer{ctx: ctx, tx: tx, prepared: map[string]*sql.Stmt{}}
	if w.exec("UPDATE period SET since = max(iif(since = 0, ?2, since), ?3), until = ?2 WHERE until = ?1", b.from, b.to, b.cutoff) == 0 && w.err == nil {
		w.err = errors.New("another recorder writes to it")
	}
	if b.isGap {
		w.exec("INSERT INTO gaps VALUES (?, ?)", b.from, b.to)
	}
	for _, r := range b.runs {
		w.exec(putRun, r.fields()...)
	}
	for uid, n := range b.notices {
		encoded, err := json.Marshal(n.Notice)
		w.err = errors.Join(w.err, err)
		w.exec("INSERT OR REPLACE INTO notices VALUES (?, ?, ?, ?, ?, ?, ?)", uid, n.Namespace, n.Pod, n.Gang, n.Role, min(millis(n.Time.Time), b.to), string(encoded))
	}
	if b.nodes != nil {
		w.exec("DELETE FROM nodes")
	}
	for _, n := range b.nodes {
		w.exec("INSERT INTO nodes VALUES (?, ?, ?, ?)", n.Name, n.GPUs, n.MilliCPU, n.Memory)
	}
	if b.cutoff > 0 {
		w.exec("DELETE FROM runs WHERE ended BETWEEN 1 AND ?", b.cutoff)
		w.exec("DELETE FROM notices WHERE time <= ?", b.cutoff)
		w.exec("DELETE FROM gaps WHERE until <= ?", b.cutoff)
	}
	if w.err != nil {
		return f.fault(w.err)
	}
	return f.fault(tx.Commit())
}
