package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"bench/harness/doctor"
	"bench/harness/provider"
	"bench/harness/setting"
	"bench/results/table"
)

func newDoctorCommand() *cobra.Command {
	var flags runFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check what a provider needs, and say how to fix what is missing",
		Long:  "Check what a provider needs, and say how to fix what is missing.\nThe exit status is 1 if it cannot work.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o, err := flags.options(cmd)
			if err != nil {
				return err
			}
			all, healthy, err := doctor.Examine(cmd.Context(), o)
			if err != nil {
				return err
			}
			for _, d := range all {
				if err := printDiagnosis(cmd.OutOrStdout(), d, asJSON); err != nil {
					return err
				}
			}
			if !healthy {
				return checkFailed("no machine can start until the lines marked FAIL are fixed")
			}
			return nil
		},
	}
	flags.add(cmd, setting.Machine, setting.Host)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON line a finding")
	return cmd
}

func printDiagnosis(w io.Writer, d doctor.Diagnosis, asJSON bool) error {
	if asJSON {
		type line struct {
			Provider string `json:"provider"`
			provider.Finding
		}
		var lines []line
		for _, f := range d.Findings {
			lines = append(lines, line{d.Provider, f})
		}
		return printJSONLines(w, lines)
	}
	fmt.Fprintln(w, d.Provider)
	for _, f := range d.Findings {
		mark := "ok"
		if !f.OK && f.Optional {
			mark = "none"
		} else if !f.OK {
			mark = "FAIL"
		}
		fmt.Fprintln(w, strings.TrimRight(fmt.Sprintf("  %-5s %-24s %s", mark, f.Name, table.Text(f.Detail)), " "))
		if !f.OK && f.Fix != "" {
			fmt.Fprintf(w, "        fix: %s\n", strings.ReplaceAll(f.Fix, "\n", "\n             "))
		}
	}
	return nil
}
