// This is berth with one more voter, built as any other module would build it.
package main

import (
	"os"

	"berth.dev/berth"
)

func main() { os.Exit(berth.Main(newPerUser(2))) }
