"""A stand-in for OSWorld's `desktop_env.desktop_env`."""

from __future__ import annotations

import logging
import os
import struct
from collections.abc import Mapping, Sequence
from typing import Any

from ._errors import BenchError
from .client import Client, Result, Task
from .controller import Controller, action_word

logger = logging.getLogger("desktopenv.env")

_ACTION_SPACES = ("pyautogui", "computer_13", "claude_computer_use")
# OSWorld's providers for which bench has none of the same name.
_OTHER_PROVIDERS = ("vmware", "virtualbox", "aws", "azure", "gcp", "aliyun", "volcengine")
# OSWorld's machines reach the web, and its runners set the limits themselves.
_AS_IN_OSWORLD = ("--tier", "live", "--max-steps", "100000", "--timeout", "24h", "--idle-timeout", "24h")
_NO_TASK = {"id": "no-task", "instruction": "There is no task.", "evaluator": {"func": "infeasible"}}


class DesktopEnv:
    """OSWorld's DesktopEnv, on bench's machines and evaluator.

    It takes OSWorld's arguments, and ignores those that bench has no use for. `url`, `token`, `args` and `bench` are
    `Client`'s. A failure of the rig raises BenchError, and is never a score.
    """

    def __init__(
        self,
        provider_name: str = "auto",
        region: str | None = None,
        path_to_vm: str | None = None,
        snapshot_name: str = "init_state",
        action_space: str = "pyautogui",
        cache_dir: str = "cache",
        screen_size: tuple[int, int] = (1920, 1080),
        headless: bool = False,
        require_a11y_tree: bool = True,
        require_terminal: bool = False,
        os_type: str = "Ubuntu",
        enable_proxy: bool = False,
        client_password: str = "",
        *,
        url: str | None = None,
        token: str | None = None,
        args: Sequence[str] = (),
        bench: str | None = None,
        **ignored: Any,
    ) -> None:
        if action_space not in _ACTION_SPACES:
            raise ValueError(f"action_space {action_space!r} is unknown; use one of {', '.join(_ACTION_SPACES)}")
        if isinstance(args, str):
            raise TypeError('args is a list, such as ["--out", "runs/train"]')
        self.provider_name, self.action_space = provider_name, action_space
        self.os_type, self.cache_dir = os_type, cache_dir
        self.require_a11y_tree, self.require_terminal = require_a11y_tree, require_terminal
        self.screen_width, self.screen_height = screen_size
        self.client_password = client_password or "password"
        # The machine has no address on the host's network. This name never resolves.
        self.vm_ip = "machine.invalid"
        self.server_port, self.chromium_port, self.vnc_port, self.vlc_port = 5000, 9222, 8006, 8080

        self.action_history: list[Any] = []
        self.instruction: str | None = None
        self.task_id: str | None = None
        self.config: list[Any] = []
        self.evaluator: dict[str, Any] = {}
        self.is_environment_used = False
        self._traj_no, self._step_no = -1, 0
        self._last: Result | None = None

        env = {"BENCH_CLIENT_PASSWORD": client_password} if client_password else {}
        if os.path.isdir("evaluation_examples") and not os.environ.get("BENCH_OSWORLD"):
            env["BENCH_OSWORLD"] = os.getcwd()  # rows then have OSWorld's names for its tasks
        flags = [*_AS_IN_OSWORLD, *_provider_flags(provider_name, path_to_vm), *args]
        self._client = Client(url, token=token, args=flags, bench=bench, env=env)
        self.controller = Controller(self._client, self._send)

    def reset(self, task_config: Task | None = None, seed: int | None = None, options: Any = None) -> dict[str, Any]:
        """Sets a task up on a fresh machine. Besides a whole task, it takes a name."""
        self._last = None
        self._traj_no, self._step_no, self.is_environment_used = self._traj_no + 1, 0, False
        self.action_history.clear()
        parts = ["screenshot"] + ["accessibility_tree"] * self.require_a11y_tree + ["terminal"] * self.require_terminal
        self._last = self._client.reset(task_config or _NO_TASK, parts)
        observation = _as_osworld(self._last.observation)
        task: Mapping[str, Any] = task_config if isinstance(task_config, Mapping) else {"id": task_config}
        self.task_id, self.config, self.evaluator = task.get("id"), task.get("config", []), task.get("evaluator", {})
        self.instruction = observation["instruction"]
        size = struct.unpack_from("!II", observation["screenshot"], 16)  # of the PNG file's first chunk
        if size != (self.screen_width, self.screen_height):
            logger.warning("the screen is %dx%d, and not %dx%d", *size, self.screen_width, self.screen_height)
            self.screen_width, self.screen_height = size
        return observation

    def _send(self, step: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the observation after a step. Once the episode is done, that is its last one."""
        if self._last is None:
            raise BenchError("no episode is under way; call reset", "EXECUTION_ERROR")
        if not self._last.done:
            self._last = self._client.step(step)
        return self._last.observation

    def _get_obs(self) -> dict[str, Any]:
        return _as_osworld(self._send({"observe": []}))

    def step(self, action: Any, pause: float = 2) -> tuple[dict[str, Any], int, bool, dict[str, Any]]:
        """Returns the observation, a reward of 0, done and the info.

        It waits for the screen to settle, and not for `pause`. DONE and FAIL are scored only by `evaluate`.
        """
        self._step_no, self.is_environment_used = self._step_no + 1, True
        self.action_history.append(action)
        word = action_word(action)
        if word in ("DONE", "FAIL"):
            return self._get_obs(), 0, True, {str(word).lower(): True}
        observation = self._send({"action": action})
        info = {key: observation[key] for key in ("refused", "truncated", "outcome") if key in observation}
        return _as_osworld(observation), 0, self._last is not None and self._last.done, info

    def evaluate(self) -> float:
        """Scores the episode, and ends its machine. A second call gives the same score."""
        word = action_word(self.action_history[-1]) if self.action_history else None
        self._send({"action": word} if word in ("DONE", "FAIL") else {"evaluate": True})
        assert self._last is not None
        return self._last.reward

    def render(self, mode: str = "rgb_array") -> bytes:
        """Returns a PNG file, as OSWorld's does."""
        if mode != "rgb_array":
            raise ValueError(f"the render mode {mode!r} is unknown; use rgb_array")
        return bytes(self._send({"observe": ["screenshot"]})["screenshot"])

    @property
    def vm_platform(self) -> str:
        return self.controller.get_vm_platform()

    @property
    def vm_screen_size(self) -> dict[str, int]:
        return {"width": self.screen_width, "height": self.screen_height}

    def close(self) -> None:
        """Ends the machine, and the server if it is this object's own. It may be called twice."""
        self._client.close()

    def __enter__(self) -> DesktopEnv:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _provider_flags(name: str, path_to_vm: str | None) -> list[str]:
    name = name.lower().strip()
    if name in _OTHER_PROVIDERS:
        logger.warning("bench has no provider %s, and chooses its own; docker and qemu run OSWorld's disk", name)
        return []
    if name in ("docker", "qemu") and path_to_vm:
        return ["--provider", name, "--disk", path_to_vm]
    return ["--provider", name]


def _as_osworld(observation: Mapping[str, Any]) -> dict[str, Any]:
    keys = ("screenshot", "accessibility_tree", "terminal", "instruction")
    return {key: observation.get(key) or None for key in keys}
