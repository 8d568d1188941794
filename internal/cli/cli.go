// Package cli is berth's command line.
package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/plugin"
)

// version is set by the linker in a release.
var version string

// Main runs the command that the process was given, and returns its exit code.
func Main(plugins []plugin.Plugin) int {
	root := rootCommand(newSetup(plugins))
	if answerTo(root, os.Args); root.Execute() != nil {
		return 1
	}
	return 0
}

func rootCommand(setup *setup) *cobra.Command {
	root := &cobra.Command{
		Use:          "berth",
		Short:        "A Kubernetes scheduler for shared GPU and batch clusters",
		SilenceUsage: true,
	}
	root.SetErrPrefix("berth:")
	listConnectionFlagsApart(root)
	addGroup := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	addGroup("Asking", explainCommand(), statusCommand(), uiCommand(setup), usageCommand())
	addGroup("Steering", append(steerCommands(), drainCommand(setup), signalCommand())...)
	addGroup("Trying things out", simulateCommand(setup), snapshotCommand(), replayCommand(setup))
	addGroup("Running", runCommand(setup), recordCommand(), crdsCommand(), migrateCommand())
	root.AddCommand(versionCommand())
	return root
}

func crdsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "crds",
		Short:   "Print the CustomResourceDefinitions of Gang, Queue, Pool and Window",
		Example: "  berth crds | kubectl apply -f -",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), v1alpha1.CRDs())
			return err
		},
	}
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print berth's version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "berth", currentVersion())
			return err
		},
	}
}

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(version, info.Main.Version)
	}
	return version
}
