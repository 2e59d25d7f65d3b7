"""An environment with Gymnasium's reset and step."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .client import Client, Task

_INFO_KEYS = ("status", "reason", "outcome", "warnings", "refused", "notices")


class GymEnv:
    """Plays `task`, or the one in `reset`'s options, or else the server's own in turn.

    `observation` lists the parts to send: screenshot, accessibility_tree, terminal and items. The other arguments
    are `Client`'s. A failure of the rig raises BenchError, and `reset` then starts afresh.
    """

    def __init__(
        self,
        task: Task | None = None,
        *,
        observation: Sequence[str] = ("screenshot",),
        url: str | None = None,
        token: str | None = None,
        args: Sequence[str] = (),
        bench: str | None = None,
    ) -> None:
        self._task, self._observation = task, observation
        self._client = Client(url, token=token, args=args, bench=bench)

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Returns the observation and the info. `options` may hold "task"."""
        result = self._client.reset((options or {}).get("task", self._task), self._observation, seed)
        info = _take_info(result.observation)
        info["task"] = self._client.request("state")["task"]
        return result.observation, info

    def step(self, action: str | Mapping[str, Any]) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        """Returns the observation, the reward, terminated, truncated and the info.

        An action is pyautogui code, WAIT, DONE, FAIL, a computer_13 object, or a step of a solution.
        """
        if isinstance(action, str) or "action_type" in action:
            step: Mapping[str, Any] = {"action": action}
        elif "action" in action or "move" in action:
            step = action
        else:
            step = {"move": action}
        result = self._client.step(step)
        truncated = result.observation.pop("truncated", False)
        info = _take_info(result.observation)
        return result.observation, result.reward, result.done and not truncated, truncated, info

    def close(self) -> None:
        self._client.close()

    def __enter__(self) -> GymEnv:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _take_info(observation: dict[str, Any]) -> dict[str, Any]:
    return {key: observation.pop(key) for key in _INFO_KEYS if key in observation}
