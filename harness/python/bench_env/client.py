"""One session of `bench serve`."""

from __future__ import annotations

import base64
import functools
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Union
from urllib.parse import unquote, urlsplit

from ._errors import BenchError
from ._websocket import WebSocket
from .server import Server

Task = Union[str, Mapping[str, Any]]
"""A task's name, or the task itself."""

# Seconds to wait for an answer. The server's own deadlines for a machine's start and setup add up to less.
_ANSWER_TIMEOUT = 3 * 3600
_CLOSING_CODES = ("CAPACITY_REACHED", "SESSION_ERROR")


@dataclass(frozen=True)
class Result:
    """The answer to a reset or a step. The observation's screenshot is the bytes of a PNG file."""

    observation: dict[str, Any]
    reward: float
    done: bool


class Client:
    """A session at `url`, else at BENCH_SERVE_URL, else of a `Server` of its own, which gets `args`, `bench` and `env`.

    The token is `token`, else the URL's password, else BENCH_SERVE_TOKEN. After a failure or `close`, `reset` starts
    a new session. A Client is for one thread of one process.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        args: Sequence[str] = (),
        bench: str | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self._url = url or os.environ.get("BENCH_SERVE_URL")
        self._token = token
        self._start_server = functools.partial(Server, args, bench=bench, env=env)
        self._server: Server | None = None
        self._socket: WebSocket | None = None
        self._process = os.getpid()
        try:
            self._connect()
        except BaseException:
            self.close()
            raise

    def _connect(self) -> None:
        address = self._url
        if not address:
            self._server = self._server or self._start_server()
            address = self._server.url
        url = urlsplit(address if "://" in address else f"http://{address}")
        token = self._token or unquote(url.password or "") or os.environ.get("BENCH_SERVE_TOKEN")
        try:
            self._socket = WebSocket(url, token, _ANSWER_TIMEOUT)
        except OSError as error:
            raise BenchError(f"cannot connect to bench serve at {url.netloc.rpartition('@')[2]}: {error}") from error
        self._process = os.getpid()
        self.request("state")  # a full server says so

    def request(self, kind: str, data: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Sends a message of OpenEnv's protocol, and returns the data of the answer."""
        connection = self._socket
        if connection is None or self._process != os.getpid():
            raise BenchError("there is no session in this process; call reset")
        message = json.dumps({"type": kind, "data": dict(data or {})})
        try:
            connection.send(message)
            answer = json.loads(connection.receive())
        except BaseException as error:
            self._disconnect()  # a late answer would pass for that of the next request
            if isinstance(error, OSError):
                raise BenchError(f"the session with bench serve has ended: {error}") from error
            raise
        reply: dict[str, Any] = answer["data"]
        if answer["type"] == "error":
            if reply["code"] in _CLOSING_CODES:
                self._disconnect()
            raise BenchError(reply["message"], reply["code"])
        return reply

    def reset(self, task: Task | None, observation: Sequence[str], seed: int | None = None) -> Result:
        """Starts an episode on a fresh machine."""
        try:
            self.request("state")
        except BenchError:  # the session was closed, or has been idle for too long
            self._connect()
        whole = dict(task) if isinstance(task, Mapping) else task
        return _result(self.request("reset", {"task": whole, "observation": list(observation), "seed": seed}))

    def step(self, step: Mapping[str, Any]) -> Result:
        """Sends {"action": ...}, {"move": ...}, {"observe": [...]} or {"evaluate": True}."""
        return _result(self.request("step", step))

    def _disconnect(self) -> None:
        connection, self._socket = self._socket, None
        if connection is not None and self._process == os.getpid():
            connection.close()

    def close(self) -> None:
        """Ends the session, and the Client's own server. It may be called twice."""
        self._disconnect()
        server, self._server = self._server, None
        if server is not None:
            server.close()


def _result(data: dict[str, Any]) -> Result:
    observation = data["observation"]
    if "screenshot" in observation:
        observation["screenshot"] = base64.b64decode(observation["screenshot"])
    return Result(observation, float(data["reward"] or 0), data["done"])
