package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/explain"
	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/text"
)

// A marker sets or removes an annotation on a subject's gangs.
type marker func(*explain.Client, context.Context, string, explain.Subject, string) ([]inspect.ID, error)

func steerCommands() []*cobra.Command {
	return []*cobra.Command{
		steerCommand("hold", "Keep a waiting gang or job from starting", "held", (*explain.Client).Mark, v1alpha1.HoldAnnotation),
		steerCommand("release", "Let a gang or job that is on hold start", "released", (*explain.Client).Unmark, v1alpha1.HoldAnnotation),
		steerCommand("bump", "Put a waiting gang or job before its user's others", "bumped", (*explain.Client).Mark, v1alpha1.BumpAnnotation),
	}
}

func steerCommand(verb, short, done string, mark marker, annotation string) *cobra.Command {
	var given askFlags
	cmd := &cobra.Command{
		Use:     verb + " [KIND/]NAME",
		Short:   short,
		Long:    fmt.Sprintf("%s.\n\nIt writes the annotation %s, and needs the right to patch the Gang or, with none, the pods.", short, annotation),
		Example: fmt.Sprintf("  berth %s train\n  berth %[1]s job/sweep -n research", verb),
		Args:    oneSubject,
		RunE: func(cmd *cobra.Command, args []string) error {
			subject, err := explain.ParseSubject(args...)
			if err != nil {
				return err
			}
			client, namespace, err := given.connect()
			if err != nil {
				return err
			}
			gangs, err := mark(client, cmd.Context(), namespace, subject, annotation)
			if err != nil {
				return printable(err)
			}
			for _, g := range gangs {
				if _, err := fmt.Fprintln(cmd.OutOrStdout(), text.Printable(g.String()), done); err != nil {
					return err
				}
			}
			return nil
		},
	}
	given.addConnection(cmd, (*explain.Client).CompleteSubject)
	return cmd
}
