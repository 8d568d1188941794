package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"berth.dev/berth/internal/manifest"
	"berth.dev/berth/internal/migrate"
)

func migrateCommand() *cobra.Command {
	var (
		paths      []string
		configPath string
	)
	cmd := &cobra.Command{
		Use:   "migrate -f FILE|DIR|-",
		Short: "Turn Volcano's, KAI's or YuniKorn's queues and configuration into berth's",
		Long:  "Prints berth's Queues and Pools. What has no equal is listed on standard error.",
		Example: `  kubectl get queues.scheduling.run.ai -o yaml | berth migrate -f - > queues.yaml
  berth migrate -f volcano-scheduler.conf --write-config berth.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			documents, err := manifest.Documents(paths, cmd.InOrStdin(), ".conf")
			if err != nil {
				return err
			}
			var result migrate.Result
			for _, document := range documents {
				if err := result.Read(bytes.NewReader(document.JSON)); err != nil {
					return fmt.Errorf("%s: %w", document.Where(), err)
				}
			}
			for _, note := range result.Notes {
				cmd.PrintErrln(note)
			}
			if result.IsEmpty() {
				return errors.New("the input holds no queue or configuration of Volcano's, KAI's or YuniKorn's to convert")
			}
			if err := writeConfig(&result, cmd, configPath); err != nil {
				return err
			}
			return result.WriteQueues(cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringArrayVarP(&paths, "filename", "f", nil, "a file, a folder, or - for standard input; may be repeated")
	cmd.Flags().StringVar(&configPath, "write-config", "", "a new file to write berth's configuration to")
	cobra.CheckErr(cmd.MarkFlagRequired("filename"))
	return cmd
}

// writeConfig never replaces a file, since a running berth may be watching it.
func writeConfig(result *migrate.Result, cmd *cobra.Command, path string) error {
	content, err := result.ConfigFile()
	if err != nil {
		return err
	}
	if path == "" {
		if string(content) != "{}\n" {
			cmd.PrintErrln("The input also sets berth's configuration. To keep that, add --write-config FILE.")
		}
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
