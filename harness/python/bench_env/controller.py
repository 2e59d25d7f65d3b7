"""OSWorld's `env.controller`."""

from __future__ import annotations

import base64
import json
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlencode

from .client import Client

_PYTHON_PREFIX = "import pyautogui; import time; pyautogui.FAILSAFE = False; "


class Controller:
    """Reaches the machine of the current episode. Where OSWorld's gives up and returns None, it raises BenchError."""

    def __init__(self, client: Client, step: Callable[[Mapping[str, Any]], dict[str, Any]]) -> None:
        self._client, self._step = client, step

    def _observe(self, part: str) -> Any:
        return self._step({"observe": [part]}).get(part)

    def _guest(self, method: str, path: str, body: str = "", kind: str = "application/json") -> tuple[int, bytes]:
        reply = self._client.request("guest", {"method": method, "path": path, "content_type": kind, "body": body})
        return reply["status"], base64.b64decode(reply["body"] or "")

    def _post(self, path: str, /, **fields: Any) -> dict[str, Any]:
        reply: dict[str, Any] = json.loads(self._guest("POST", path, json.dumps(fields))[1])
        return reply

    def _post_form(self, path: str, /, **fields: str) -> bytes | None:
        status, body = self._guest("POST", path, urlencode(fields), "application/x-www-form-urlencoded")
        return body if status == 200 else None

    def start_recording(self) -> None:
        """Does nothing: `bench serve --out` keeps each step's screenshot, and no video."""

    def end_recording(self, dest: str) -> None:
        """Does nothing, and leaves no file at `dest`."""

    def get_screenshot(self) -> bytes | None:
        screenshot: bytes | None = self._observe("screenshot")
        return screenshot

    def get_accessibility_tree(self) -> str | None:
        return self._observe("accessibility_tree") or None

    def get_terminal_output(self) -> str | None:
        return self._observe("terminal") or None

    def execute_action(self, action: str | Mapping[str, Any]) -> None:
        """Takes a step. DONE and FAIL have no effect here, as in OSWorld."""
        if action_word(action) not in ("DONE", "FAIL"):
            self._step({"action": action})

    def execute_python_command(self, command: str) -> dict[str, Any]:
        return self._post("/execute", command=["python", "-c", _PYTHON_PREFIX + command], shell=False)

    def run_python_script(self, script: str) -> dict[str, Any]:
        return self._post("/run_python", code=script)

    def run_bash_script(self, script: str, timeout: int = 30, working_dir: str | None = None) -> dict[str, Any]:
        return self._post("/run_bash_script", script=script, timeout=timeout, working_dir=working_dir)

    def get_file(self, file_path: str) -> bytes | None:
        """Returns None for a file that the machine does not have."""
        return self._post_form("/file", file_path=file_path)

    def get_vm_platform(self) -> str:
        return self._guest("GET", "/platform")[1].decode()

    def get_vm_machine(self) -> str:
        return str(self.execute_python_command("import platform; print(platform.machine())")["output"]).strip()

    def get_vm_screen_size(self) -> dict[str, Any]:
        return self._post("/screen_size")

    def get_vm_window_size(self, app_class_name: str) -> dict[str, Any] | None:
        body = self._post_form("/window_size", app_class_name=app_class_name)
        return None if body is None else dict(json.loads(body))

    def get_vm_wallpaper(self) -> bytes | None:
        return self._post_form("/wallpaper")

    def get_vm_desktop_path(self) -> str | None:
        return self._post("/desktop_path").get("desktop_path")

    def get_vm_directory_tree(self, path: str) -> dict[str, Any] | None:
        return self._post("/list_directory", path=path).get("directory_tree")


def action_word(action: object) -> object:
    """Returns what is compared with WAIT, DONE and FAIL."""
    if isinstance(action, Mapping):
        action = action.get("action_type")
    return action.strip() if isinstance(action, str) else action
