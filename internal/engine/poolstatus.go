package engine

import "berth.dev/berth/internal/model"

// Pool returns a Pool's status, or false if there is no such Pool.
func (e *Engine) Pool(name string) (model.PoolStatus, bool) { return e.cluster.PoolStatus(name) }
