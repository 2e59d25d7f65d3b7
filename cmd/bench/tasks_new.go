package main

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"bench/tasks/starter"
)

func newTasksNewCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "new NAME",
		Short: "Write a working task to start from",
		Long: `Write NAME.json, its site in the folder NAME, and the JSON Schema for editors.
If that folder exists, it is left as it is and becomes the task's site.`,
		Args: wantArgs(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, others, err := starter.Write(args[0])
			if _, unwritten := errors.AsType[*fs.PathError](err); unwritten {
				return unfinished(err)
			} else if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s.\nFit its instruction, rules, solution and near miss to the site, and then: bench tasks check %s\n",
				strings.Join(append([]string{file}, others...), ", "), file)
			return err
		},
	}
}
