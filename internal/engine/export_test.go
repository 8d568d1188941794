package engine

import "berth.dev/berth/internal/model"

// Cluster returns the engine's model.
func (e *Engine) Cluster() *model.Cluster { return e.cluster }
