package model

import "strings"

// Nominations are the nodes that are held for some pods of a gang, as v1alpha1.NominationsAnnotation holds them.
type Nominations string

// JoinNominations lists the nodes of some pods.
func JoinNominations(pods []Key, nodes map[Key]string) Nominations {
	texts := make([]string, len(pods))
	for i, pod := range pods {
		texts[i] = pod.Name + "/" + nodes[pod]
	}
	return Nominations(strings.Join(texts, ","))
}

// AddTo adds each pod's node under the pod's name, in the manner of append.
func (ns Nominations) AddTo(nodes map[string]string) map[string]string {
	for text := range strings.SplitSeq(string(ns), ",") {
		if pod, node, isWhole := strings.Cut(text, "/"); isWhole {
			if nodes == nil {
				nodes = map[string]string{}
			}
			nodes[pod] = node
		}
	}
	return nodes
}
