package admit

import (
	"slices"
	"time"

	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/plugin"
)

// quotaScope is the gangs of one namespace and priority class, or with anyClass of the whole namespace.
type quotaScope struct{ namespace, class string }

const anyClass = "*"

// Pods is what a gang means for its namespace's quotas.
type Pods struct {
	Namespace, Class string
	// Born is what its pods ask for. Unborn is what it was admitted for beyond that.
	Born, Unborn model.Vector
}

type namespaceAccount struct {
	born, unborn model.Vector
	gangs        int
}

// Count adds a gang's pods to its namespace's account, or with a sign of -1 takes them out.
func (c *Committee) Count(pods *Pods, sign int) {
	if pods.Namespace == "" {
		return
	}
	for _, scope := range [...]quotaScope{{pods.Namespace, anyClass}, {pods.Namespace, pods.Class}} {
		account := c.namespaces[scope]
		if account == nil {
			account = &namespaceAccount{}
			c.namespaces[scope] = account
		}
		account.born.AddVector(pods.Born, sign)
		account.unborn.AddVector(pods.Unborn, sign)
		if account.gangs += sign; account.gangs == 0 {
			delete(c.namespaces, scope)
		}
	}
}

// FreesQuota reports whether a change to a gang's pods could let another pass a ResourceQuota.
func (c *Committee) FreesQuota(old, now *Pods) bool {
	return len(c.cluster.Quotas(old.Namespace)) > 0 && (old.Class != now.Class || old.Born.Exceeds(now.Born) || old.Unborn.Exceeds(now.Unborn))
}

// voteOnQuota rejects a gang whose pods a ResourceQuota would refuse. Pods that exist are charged already.
func (c *Committee) voteOnQuota(r *Request, _ time.Time) Ballot {
	if r.Unborn == nil {
		return Ballot{}
	}
	for _, quota := range c.cluster.Quotas(r.Gang.Key.Namespace) {
		classes := quota.Classes
		if classes == nil {
			classes = []string{anyClass}
		} else if !slices.Contains(classes, r.Gang.Spec.PriorityClass) {
			continue
		}
		var born, unborn model.Vector
		for _, class := range classes {
			if account := c.namespaces[quotaScope{quota.Namespace, class}]; account != nil {
				born.AddVector(account.born, 1)
				unborn.AddVector(account.unborn, 1)
			}
		}
		born.Raise(c.cluster.Resources.Vector(quota.Used)) // its status counts others' pods too, but may lag
		for _, hard := range c.cluster.Resources.Request(quota.Hard) {
			if need, taken := r.Unborn.Of(hard.ID), born.Of(hard.ID)+unborn.Of(hard.ID); hard.ID != model.Unoffered && need > 0 && taken+need > hard.Value {
				return Ballot{Vote: plugin.Reject, Why: reason.ResourceQuota{Quota: quota.Name, Shortfall: reason.Shortfall{
					Wanted: model.Amount{Resource: hard.Resource, Value: need}, Total: hard.Value, Taken: taken,
				}}}
			}
		}
	}
	return Ballot{}
}
