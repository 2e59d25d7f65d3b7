package osworld_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bench/harness/provider/booted"
	"bench/harness/provider/sandbox/sandboxtest"
	"bench/osworld/internal/rigtest"
	"bench/osworld/machine"
	"bench/osworld/setup"
	"bench/tasks"
)

func (b *driver) sh(line string) string {
	b.t.Helper()
	out, err := b.Exec(b.t.Context(), machine.Command{Line: line, Shell: true})
	require.NoError(b.t, err)
	require.Zero(b.t, out.Code, out.Stderr)
	return out.Stdout
}

// startWithoutFile returns a sandbox in which the program "file" fails, as if it were absent.
func startWithoutFile(t *testing.T, programs ...string) *driver {
	b := &driver{Machine: sandboxtest.Start(t, programs...).(*booted.Machine).Machine, t: t}
	b.sh("ln -s /bin/false /usr/local/bin/file")
	return b
}

// opens checks that the file at path opens in a window of that title.
func (b *driver) opens(path, title string) {
	b.t.Helper()
	require.NoError(b.t, b.OpenFile(b.t.Context(), path))
	assert.NoError(b.t, b.ActivateWindow(b.t.Context(), machine.Window{Name: title, Strict: true}), b.sh("wmctrl -lx"))
}

func TestDocumentsOpenUnderOSWorldsTitles(t *testing.T) {
	b := startWithoutFile(t, "localc", "lowriter", "loimpress", "evince", "gedit")
	b.sh(`cd Desktop && echo a,b >sheet.csv && echo '{}' >answers.json && echo Text >text.txt &&
		echo '<?xml version="1.0"?><office:document xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
			office:mimetype="application/vnd.oasis.opendocument.presentation"><office:body><office:presentation>
			<page xmlns="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"/></office:presentation></office:body></office:document>' >deck.fodp &&
		for kind in xlsx xls ods; do soffice --convert-to $kind sheet.csv; done &&
		for kind in docx odt pdf; do soffice --convert-to $kind text.txt; done && soffice --convert-to pptx deck.fodp`)
	for _, file := range [][2]string{
		{"sheet.xlsx", " - LibreOffice Calc"}, {"sheet.xls", " - LibreOffice Calc"}, {"sheet.ods", " - LibreOffice Calc"},
		{"text.docx", " - LibreOffice Writer"}, {"text.odt", " - LibreOffice Writer"}, {"deck.pptx", " - LibreOffice Impress"},
		{"text.pdf", ""}, {"text.txt", " (~/Desktop) - gedit"}, {"answers.json", " (~/Desktop) - gedit"},
	} {
		b.opens("~/Desktop/"+file[0], file[0]+file[1])
	}
}

func TestFoldersAndVideosOpen(t *testing.T) {
	b := startWithoutFile(t, "nautilus", "vlc", "ffmpeg")
	b.sh("mkdir grants project && ffmpeg -f lavfi -i color=size=64x64:rate=1:duration=600 video.mp4")
	b.opens("~/grants", "grants")
	assert.Regexp(t, `\borg\.gnome\.Nautilus\.Org\.gnome\.Nautilus\b.*\bgrants\b`, b.sh("wmctrl -lx"), "the rule of multi_apps/48c46dc7")
	b.sh("xdg-open project") // as a task's command, which ends only once nothing holds its output
	b.opens("~/video.mp4", "video.mp4 - VLC media player")
	_, _, err := b.WindowSize(t.Context(), "vlc")
	assert.NoError(t, err)
}

func TestAFileThatNothingOpensIsRejected(t *testing.T) {
	b := startWithoutFile(t, "gio")
	b.sh(`printf '\0\1\2\3' >data.unknown && printf '#!/bin/sh\n' >/usr/local/bin/quits && chmod +x /usr/local/bin/quits`)
	assert.ErrorContains(t, b.OpenFile(t.Context(), "~/data.unknown"), "no installed application opens data.unknown")
	assert.ErrorContains(t, b.OpenFile(t.Context(), "quits"), "exited without showing it")
}

// osworldTask returns one of OSWorld's tasks, with a sandbox and a rig to run its steps.
func osworldTask(t *testing.T, name string, programs ...string) (*tasks.Task, *driver, *rigtest.Rig) {
	library := tasks.Library{OSWorld: "../../shared/osworld"}
	if _, err := os.Stat(library.OSWorld); err != nil {
		t.Skip("OSWorld's tasks are not in ../shared")
	}
	list, err := library.Select(t.Context(), name)
	require.NoError(t, err)
	m := sandboxtest.Start(t, programs...)
	return list[0], &driver{Machine: m.(*booted.Machine).Machine, t: t}, rigtest.New(t, m)
}

func (b *driver) lists(window string) bool { return strings.Contains(b.sh("wmctrl -lx"), window) }

func TestThunderbirdClosesByOSWorldsClass(t *testing.T) {
	task, b, rig := osworldTask(t, "thunderbird/3f49d2cc", "thunderbird")
	launch := task.Config[len(task.Config)-1:] // the steps before it download a profile
	require.NoError(t, setup.Run(t.Context(), rig.Rig, launch))
	rigtest.Await(t, "Thunderbird's window", func() bool { return b.lists("Mail.") })
	require.NoError(t, setup.Run(t.Context(), rig.Rig, task.Evaluator.Postconfig))
	require.Empty(t, rig.Warnings)
	rigtest.Await(t, "Thunderbird to exit", func() bool { return !b.lists("Mail.") })
}

func TestTheTerminalAnswersAfterItsShellSetsTheTitle(t *testing.T) {
	task, b, rig := osworldTask(t, "os/5ced85fc", "gnome-terminal")
	activate := len(task.Config) - 1
	require.NoError(t, setup.Run(t.Context(), rig.Rig, task.Config[:activate]))
	rigtest.Await(t, "the shell's title", func() bool { return b.lists("user@") })
	require.NoError(t, setup.Run(t.Context(), rig.Rig, task.Config[activate:]))
	assert.Empty(t, rig.Warnings)
}
