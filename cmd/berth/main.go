// Berth is a Kubernetes scheduler for shared GPU and batch clusters.
package main

import (
	"os"

	"berth.dev/berth/internal/cli"
)

func main() { os.Exit(cli.Main()) }
