// Berth is a Kubernetes scheduler for shared GPU and batch clusters.
package main

import (
	"os"

	"berth.dev/berth"
)

func main() { os.Exit(berth.Main()) }
