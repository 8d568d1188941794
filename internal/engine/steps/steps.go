// Package steps limits searches by the work that they do and never by a clock, so that the same input gives the
// same decisions. A step is about a tenth of a microsecond.
package steps

// A Budget is shared by every search in a pass: for nodes, for victims, and for nodes within a search for victims.
type Budget struct{ spent, limit int }

// Allow lets the searches that follow take so many steps between them.
func (b *Budget) Allow(steps int) { b.limit = b.spent + steps }

// Keep sets some of the steps aside, for what comes after it is released.
func (b *Budget) Keep(steps int) (release func()) {
	steps = max(steps, 0)
	b.limit -= steps
	return func() { b.limit += steps }
}

// Spend takes some steps, and reports whether they were within what is allowed.
func (b *Budget) Spend(steps int) bool {
	b.spent += steps
	return b.spent <= b.limit
}

// Left returns how many more steps are allowed. It is negative once they have run out.
func (b *Budget) Left() int { return b.limit - b.spent }

// Spent returns how many steps were ever taken.
func (b *Budget) Spent() int { return b.spent }
