"""Runs `bench serve` as a child process."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence

from ._errors import BenchError

# Seconds that the server gets to end its machines.
_STOP_TIMEOUT = 60


class Server:
    """A `bench serve` with the given arguments, which lasts until `close` or the end of this process.

    The constructor returns once it is ready. The program is `bench`, else BENCH_BINARY, else the one on the PATH.
    Its messages go to standard error.
    """

    def __init__(self, args: Sequence[str] = (), *, bench: str | None = None, env: Mapping[str, str] | None = None):
        if isinstance(args, str):
            raise TypeError('args is a list, such as ["--provider", "browser"]')
        name = bench or os.environ.get("BENCH_BINARY") or "bench"
        program = shutil.which(name)
        if program is None:
            raise BenchError(f"there is no program {name}; run `go install ./cmd/bench`, or set BENCH_BINARY")
        self._owner = os.getpid()
        self._process = subprocess.Popen(
            [program, "serve", "--json", "--until-eof", *args],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **(env or {})},
            start_new_session=True,  # Ctrl-C is for the trainer to handle
        )
        assert self._process.stdout is not None
        try:
            with self._process.stdout as output:
                line = output.readline()
            if not line:
                status = self._process.wait()
                raise BenchError(f"bench serve exited with status {status}; its reason is on standard error")
            self.url: str = json.loads(line)["url"]
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Stops the server and its machines. It may be called twice."""
        if os.getpid() != self._owner:
            return
        assert self._process.stdin is not None
        self._process.stdin.close()
        try:
            self._process.wait(2)
        except subprocess.TimeoutExpired:  # a forked process may hold its standard input open
            self._process.terminate()
        try:
            self._process.wait(_STOP_TIMEOUT)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def __enter__(self) -> Server:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
