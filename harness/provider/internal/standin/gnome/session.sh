#!/bin/sh
# The GNOME stand-in's first program: GNOME Shell on Xvfb, and then a guest server.
#
# /opt/server is this folder, and /opt/root has the files of the sandbox's desktop. If
# /opt/osworld is the folder of OSWorld's server, that runs in place of main.py.
set -eu

export HOME=/home/user USER=user LANG=C.UTF-8 DISPLAY=:0 XDG_RUNTIME_DIR=/run/user/1000
export DBUS_SESSION_BUS_ADDRESS=unix:path=$XDG_RUNTIME_DIR/bus DBUS_SYSTEM_BUS_ADDRESS=unix:path=$XDG_RUNTIME_DIR/system
cd "$HOME"

install_files() {
	mkdir -p Desktop Documents Downloads Music Pictures Public Templates Videos /usr/local/share/applications
	cp -R /opt/root/home/user/. .
	cp /opt/root/usr/local/share/applications/google-chrome.desktop /usr/local/share/applications
	for program in google-chrome python sudo apt apt-get; do install "/opt/root/usr/local/bin/$program" /usr/local/bin; done
	# OSWorld's Chrome is in British English, and no flag turns its accessibility on.
	sed -i 's/--force-renderer-accessibility //; s/^exec /LANGUAGE=en_GB &/' /usr/local/bin/google-chrome
	install -D -t "$(python3 -m site --user-site)" /opt/server/pyautogui.py
}

# configure makes GNOME look and behave like Ubuntu's desktop.
configure() {
	keys=settings-daemon.plugins.media-keys terminal=/org/gnome/settings-daemon/plugins/media-keys/custom-keybindings/terminal/
	while read -r schema key value; do gsettings set "org.gnome.$schema" "$key" "$value"; done <<-END
		desktop.interface toolkit-accessibility true
		desktop.session idle-delay 0
		desktop.background primary-color #4a2545
		desktop.background picture-options none
		desktop.wm.preferences button-layout :minimize,maximize,close
		shell enabled-extensions ['dash-to-dock@micxgx.gmail.com', 'ding@rastersoft.com']
		shell favorite-apps ['google-chrome.desktop', 'libreoffice-writer.desktop', 'libreoffice-calc.desktop', 'org.gnome.Nautilus.desktop']
		shell welcome-dialog-last-shown-version '999'
		shell.extensions.dash-to-dock dock-position LEFT
		shell.extensions.dash-to-dock dock-fixed true
		shell.extensions.dash-to-dock extend-height true
		shell.extensions.dash-to-dock disable-overview-on-startup true
		$keys custom-keybindings ['$terminal']
		$keys.custom-keybinding:$terminal command gnome-terminal
		$keys.custom-keybinding:$terminal binding <Control><Alt>t
	END
}

# start_desktop keeps its variables from the server, which is a system service on OSWorld's machine.
start_desktop() (
	export XDG_CURRENT_DESKTOP=GNOME XDG_SESSION_TYPE=x11 SHELL=/bin/bash
	# GTK 4 would draw through a software OpenGL, which is far slower.
	export GSK_RENDERER=cairo
	# The Shell needs a system bus, and does without its services.
	printf '<busconfig><listen>%s</listen><policy context="default">%s</policy></busconfig>' "$DBUS_SYSTEM_BUS_ADDRESS" \
		'<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>' >"$XDG_RUNTIME_DIR/system.conf"
	dbus-daemon --fork --config-file="$XDG_RUNTIME_DIR/system.conf"
	dbus-daemon --fork --session --address="$DBUS_SESSION_BUS_ADDRESS"
	mkdir -p /tmp/.X11-unix
	Xvfb :0 -screen 0 1920x1080x24 -dpi 96 -nolisten tcp -noreset -s 0 -maxclients 256 &
	configure
	until [ -e /tmp/.X11-unix/X0 ]; do sleep 0.1; done

	gnome-shell --x11 &
	shell=$!
	/usr/libexec/gsd-xsettings &
	# The window of the icons comes last.
	until wmctrl -lx 2>/dev/null | grep -qi gjs; do
		kill -0 $shell
		sleep 0.3
	done
	/usr/libexec/gsd-media-keys &
)

install_files
start_desktop
server=/opt/server
if [ -d /opt/osworld ]; then # it writes its screenshots beside itself
	server=$HOME/server
	cp -R /opt/osworld "$server"
fi
# OSWorld's is restarted 5 s after it fails.
until python3 "$server/main.py"; do sleep 5; done
