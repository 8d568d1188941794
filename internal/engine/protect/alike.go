package protect

import "berth.dev/berth/plugin"

// TreatsAlike reports whether two claimants that may take from the same gangs differ at most in that the first has
// waited longer. What keeps that one from a plan then keeps the other too.
func (f *Filter) TreatsAlike(a, b *Context) bool {
	return a.Kind == b.Kind && a.Refills == b.Refills && a.Now.Equal(b.Now) && a.Since.Equal(b.Since) &&
		a.Size == b.Size && a.Waited >= b.Waited && a.WasEvicted == b.WasEvicted && a.SparesPromised == b.SparesPromised &&
		(a.Claimant == b.Claimant || (f.isOrdinary(a) && f.isOrdinary(b)))
}

// isOrdinary reports whether no filter looks at who the claimant is.
func (f *Filter) isOrdinary(ctx *Context) bool {
	g := ctx.Claimant
	return !f.plugins && (ctx.IsReclaim() || ctx.Kind == plugin.Move) && g.Spec != nil && g.Spec.EvictionDelay == 0 && !g.Queue.IsPaused() && !g.IsRunning() &&
		!ctx.FinishesPlan
}
