// This is berth with a voter and a victim filter, built as any other module would build it.
package main

import (
	"os"

	"berth.dev/berth"
)

func main() { os.Exit(berth.Main(newPerUser(2), gently{})) }
