package replay

import (
	"slices"
	"strconv"

	"berth.dev/berth/internal/model"
)

// A card is one GPU of a node. Its user is a pod's name, or the engine's name for it while pods share it.
type card struct {
	user string
	pods int
}

// cards numbers the GPUs of each node as a device plugin might: whoever needs one more gets the first that is free.
type cards map[string][]card

// take returns the number of the GPU that a pod shares, or nothing.
func (cs cards) take(p *pod, share *model.Share) (number string) {
	if p.cardUser = p.Name; share != nil {
		p.cardUser = share.Cards[0].Name
	}
	for range p.job.GPUsOf(p.Index) {
		all := cs[p.NodeName]
		at := slices.IndexFunc(all, func(c card) bool { return share != nil && c.pods > 0 && c.user == p.cardUser })
		if at < 0 {
			at = slices.IndexFunc(all, func(c card) bool { return c.pods == 0 })
		}
		if at < 0 {
			at, all = len(all), append(all, card{})
		}
		if all[at], cs[p.NodeName] = (card{p.cardUser, all[at].pods + 1}), all; share != nil {
			number = strconv.Itoa(at)
		}
	}
	return number
}

func (cs cards) release(p *pod) {
	for i, c := range cs[p.NodeName] {
		if c.pods > 0 && c.user == p.cardUser {
			cs[p.NodeName][i].pods--
		}
	}
}
