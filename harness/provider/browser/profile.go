package browser

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"bench/agent/browser"
	"bench/harness/provider"
)

// windowFrame is room for the browser's own controls around the page.
const windowFrame = 150

// disabledFeatures are the features of Chrome's that are turned off.
var disabledFeatures = []string{
	// These hide a frame, or the loading of a page, from DevTools.
	"IsolateSandboxedIframes", "BackForwardCache",
	// On a Mac, this leaves a copy of the application behind each Chrome that is killed.
	"MacAppCodeSignClone",
	// These use the network.
	"Translate", "MediaRouter", "OptimizationHints", "AutofillServerCommunication", "WebRtcHideLocalIpsWithMdns",
	// These start processes for controls and pages that no agent sees.
	"WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "InitialWebUI", "WebUIReloadButton",
	"PreloadTopChromeWebUI", "SpareRendererForSitePerProcess",
}

// flags returns the command line of a browser that lives in dir, and finds the
// task's site at siteAddress.
func flags(dir, siteAddress string, c provider.Config) []string {
	args := []string{
		"--user-data-dir=" + filepath.Join(dir, "profile"), "--remote-debugging-port=0",
		fmt.Sprintf("--window-size=%d,%d", browser.Size.X, browser.Size.Y+windowFrame), "--lang=en-US",
		"--no-first-run", "--no-default-browser-check", "--disable-search-engine-choice-screen",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic",
		"--disable-extensions", "--disable-component-extensions-with-background-pages", "--disable-default-apps",
		"--disable-breakpad", "--password-store=basic", "--use-mock-keychain", "--mute-audio", "--deny-permission-prompts",
		"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding",
		"--disable-smooth-scrolling", "--disable-gpu", "--in-process-gpu", "--no-unsandboxed-zygote",
		"--disable-features=" + strings.Join(disabledFeatures, ","),
		// The browser outlives its last tab, which a page may close.
		"--keep-alive-for-test",
		// One process for a tab and its frames, which lets one session see them all.
		"--disable-site-isolation-trials",
	}
	names := "--host-resolver-rules=MAP " + siteHost + " " + siteAddress
	if c.Live {
		args = append(args, names)
	} else {
		// Every request goes to the site's server, loopback included. What ignores a proxy
		// finds that no other name or address resolves.
		args = append(args, names+", MAP * ~NOTFOUND", "--proxy-server=http://"+siteHost, "--proxy-bypass-list=<-loopback>")
	}
	if !c.Headed {
		args = append(args, "--headless=new")
	}
	if os.Geteuid() == 0 { // Chrome will not start its sandbox as root
		args = append(args, "--no-sandbox")
	}
	return append(args, "about:blank")
}

// writeProfile writes the settings for which Chrome has no flag.
func writeProfile(dir string, live bool) error {
	type object = map[string]any
	prefs := object{
		"credentials_enable_service": false,
		"autofill":                   object{"profile_enabled": false, "credit_card_enabled": false},
		"download":                   object{"default_directory": filepath.Join(dir, "downloads")},
		// These links would start a program of the host's without asking.
		"policy": object{"url_blocklist": []string{"mailto:*", "news:*", "snews:*"}},
	}
	if !live {
		prefs["webrtc"] = object{"ip_handling_policy": "disable_non_proxied_udp"}
	}
	data, err := json.Marshal(prefs)
	if err != nil {
		return err
	}
	folder := filepath.Join(dir, "profile", "Default")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, "Preferences"), data, 0o600)
}
