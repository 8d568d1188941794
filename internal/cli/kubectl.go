package cli

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

// answerTo makes the program a kubectl plugin if it is called by one of the two names that kubectl looks for.
func answerTo(root *cobra.Command, args []string) {
	switch strings.TrimSuffix(filepath.Base(args[0]), ".exe") {
	case "kubectl-berth":
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl berth"}
		root.CompletionOptions.DisableDefaultCmd = true // kubectl's own script asks kubectl_complete-berth
		showAsPlugin(root)
	case "kubectl_complete-berth":
		root.CompletionOptions.DisableDefaultCmd = true
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, args[1:]...))
	}
}

func showAsPlugin(cmd *cobra.Command) {
	cmd.Example = strings.NewReplacer("  berth ", "  kubectl berth ", "| berth ", "| kubectl berth ").Replace(cmd.Example)
	for _, sub := range cmd.Commands() {
		showAsPlugin(sub)
	}
}
