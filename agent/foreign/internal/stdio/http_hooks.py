"""Reports an agent's requests to its model service, whichever HTTP library makes them.

shim.py runs this module before it loads the agent. Each library is patched when the agent imports it.
"""
from __future__ import annotations

import contextlib
import contextvars
import functools
import importlib.machinery
import re
import sys
import threading
from types import ModuleType
from typing import Any, AsyncIterator, Callable, Iterator, Sequence
from urllib.parse import urlsplit

# A POST to such a path is a model call. So is any other POST in a prediction, until the agent has made one of these.
MODEL_PATH = re.compile(r"completion|messages|responses|generate|chat|converse|invo[kc]|predict|infer|ground|"
                        r"embed|systemone", re.IGNORECASE)
MAX_BODY = 1000
# The attribute that holds the host of a watched response or connection.
HOST = "_bench_host"

# The libraries are built on each other, and only the outermost call is reported.
nested = contextvars.ContextVar("nested", default=False)


def status_of(value: Any) -> int:
    """Returns the HTTP status of a response or an exception, or 0."""
    for owner in (value, getattr(value, "response", None)):
        for name in ("status_code", "status", "code"):
            status = getattr(owner, name, None)
            if isinstance(status, int) and 100 <= status < 600:
                return int(status)
    return 0


def is_transport_error(error: BaseException) -> bool:
    """An agent's own timeout counts, and so does a cancellation, which is how asyncio times a request out."""
    kind = type(error)
    library = kind.__module__.split(".")[0]
    return (isinstance(error, OSError) or bool(re.search("timed?out", kind.__name__, re.IGNORECASE))
            or library in ("aiohttp", "asyncio", "http", "httpcore", "httpx", "requests", "urllib3"))


class Watcher:
    """Decides which requests are model calls, and reports their start and end."""

    def __init__(self, report: Callable[..., None]) -> None:
        self.report = report
        self.ready = False  # whether the agent has been built
        self.knows_model = False
        self.answers = 0
        self.last_status = 0
        # The host of a failed POST that may or may not have been a model call, until the next answer.
        self.doubt = ""

    def request(self, method: Any, url: Any, host: str = "") -> Span:
        if nested.get() or str(method).upper() != "POST":
            return Span(self, "")
        try:
            parts = urlsplit(str(url))
        except ValueError:  # the library will say what is wrong
            return Span(self, "")
        host = parts.netloc.rpartition("@")[2] or host or "the service"
        if MODEL_PATH.search(parts.path):
            self.knows_model = True
            return Span(self, host)
        if not self.ready or threading.current_thread().daemon:  # such as a library's telemetry
            return Span(self, "")
        return Span(self, host, doubtful=self.knows_model)

    def resume(self, owner: Any) -> Span:
        """Returns the span of a later step of a request, such as reading its body."""
        return Span(self, "" if nested.get() else getattr(owner, HOST, ""))


class Span:
    """One call into a library. It is reported if it has a host."""

    def __init__(self, watcher: Watcher, host: str, doubtful: bool = False) -> None:
        self.watcher, self.host, self.doubtful = watcher, host, doubtful
        self.watched = bool(host) and not doubtful
        self.status, self.body = 0, ""

    def __enter__(self) -> Span:
        if self.watched:
            self.watcher.report("started")
        self.answers = self.watcher.answers
        self.token = nested.set(True)
        return self

    def answered(self, response: Any) -> bool:
        """Notes the response, and returns whether its body is needed to tell what went wrong."""
        self.status = status_of(response)
        if self.watched and self.status < 300:
            setattr(response, HOST, self.host)
        return self.watched and self.status >= 400

    def quote(self, body: bytes) -> None:
        self.body = body[:MAX_BODY].decode(errors="replace")

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        nested.reset(self.token)
        watcher, name = self.watcher, ""
        if error and is_transport_error(error):
            self.status = status_of(error) if status_of(error) >= 400 else 0
            name = "" if self.status else type(error).__name__
        failed = bool(name) or self.status >= 400
        if self.doubtful and failed:
            watcher.doubt = self.host
        if not self.watched:
            return
        if failed and watcher.answers != self.answers:  # a parallel request was answered
            watcher.report("ended")
            return
        if self.status or name:
            watcher.last_status = self.status
        if self.status and not failed:
            watcher.answers += 1
            watcher.doubt = ""
        watcher.report("ended", host=self.host, status=self.status, error=name, body=self.body)


def patch(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replaces a method with the decorated function, whose first argument is the original."""
    def install(wrapper: Callable[..., Any]) -> None:
        original = getattr(owner, name, None)
        if original is None:  # this version of the library lacks it
            return

        @functools.wraps(original)
        def method(*args: Any, **kwargs: Any) -> Any:
            return wrapper(original, *args, **kwargs)
        setattr(owner, name, method)
    return install


def watch_reads(w: Watcher, owner: Any, *names: str) -> None:
    def read(original: Any, self: Any, /, *args: Any, **kwargs: Any) -> Any:
        with w.resume(self):
            return original(self, *args, **kwargs)
    for name in names:
        patch(owner, name)(read)


def watch_chunks(w: Watcher, owner: Any, name: str) -> None:
    def watched(response: Any, chunks: Iterator[Any]) -> Iterator[Any]:
        while True:
            with w.resume(response):
                chunk = next(chunks, None)
            if chunk is None:
                return
            yield chunk

    @patch(owner, name)
    def stream(original: Any, self: Any, /, *args: Any, **kwargs: Any) -> Any:
        chunks = original(self, *args, **kwargs)
        return watched(self, iter(chunks)) if hasattr(self, HOST) else chunks


def hook_http_client(w: Watcher, module: Any) -> None:
    @patch(module.HTTPConnection, "putrequest")
    def putrequest(original: Any, self: Any, method: str, url: str, *args: Any, **kwargs: Any) -> Any:
        span = w.request(method, url, f"{self.host}:{self.port}")
        setattr(self, HOST, span.host if span.watched else "")
        return original(self, method, url, *args, **kwargs)

    @patch(module.HTTPConnection, "getresponse")
    def getresponse(original: Any, self: Any) -> Any:
        with w.resume(self) as span:
            response = original(self)
            if span.answered(response) and response.length != 0:
                span.quote(response.peek(MAX_BODY))
            return response

    watch_reads(w, module.HTTPConnection, "send")
    watch_reads(w, module.HTTPResponse, "read", "read1", "readline")


def hook_urllib3(w: Watcher, module: Any) -> None:
    @patch(module.HTTPConnectionPool, "urlopen")
    def urlopen(original: Any, self: Any, method: str, url: str, *args: Any, **kwargs: Any) -> Any:
        with w.request(method, url, f"{self.host}:{self.port}") as span:
            response = original(self, method, url, *args, **kwargs)
            if span.answered(response) and kwargs.get("preload_content", True):
                span.quote(response.data or b"")
            return response

    watch_reads(w, module.HTTPResponse, "read")
    watch_chunks(w, module.HTTPResponse, "stream")


def hook_requests(w: Watcher, module: Any) -> None:
    @patch(module.Session, "send")
    def send(original: Any, self: Any, request: Any, **kwargs: Any) -> Any:
        with w.request(request.method, request.url) as span:
            response = original(self, request, **kwargs)
            if span.answered(response):
                span.quote(response.content or b"")
            return response

    watch_chunks(w, module.Response, "iter_content")


def hook_httpx(w: Watcher, module: Any) -> None:
    @patch(module.Client, "send")
    def send(original: Any, self: Any, request: Any, **kwargs: Any) -> Any:
        with w.request(request.method, request.url) as span:
            response = original(self, request, **kwargs)
            if span.answered(response):
                span.quote(response.read())
            return response

    @patch(module.AsyncClient, "send")
    async def send_async(original: Any, self: Any, request: Any, **kwargs: Any) -> Any:
        with w.request(request.method, request.url) as span:
            response = await original(self, request, **kwargs)
            if span.answered(response):
                span.quote(await response.aread())
            return response

    @patch(module.Response, "aiter_raw")
    async def aiter_raw(original: Any, self: Any, *args: Any, **kwargs: Any) -> AsyncIterator[bytes]:
        chunks = original(self, *args, **kwargs)
        while True:
            with w.resume(self):
                try:
                    chunk = await chunks.__anext__()
                except StopAsyncIteration:
                    return
            yield chunk

    watch_chunks(w, module.Response, "iter_raw")


def hook_aiohttp(w: Watcher, module: Any) -> None:
    @patch(module.ClientSession, "_request")
    async def request(original: Any, self: Any, method: str, str_or_url: Any, **kwargs: Any) -> Any:
        with w.request(method, str_or_url) as span:
            response = await original(self, method, str_or_url, **kwargs)
            if span.answered(response):
                span.quote(await response.read())
            return response

    @patch(module.ClientResponse, "read")
    async def read(original: Any, self: Any) -> Any:
        with w.resume(self):
            return await original(self)


HOOKS = {"http.client": hook_http_client, "urllib3": hook_urllib3, "requests": hook_requests, "httpx": hook_httpx,
         "aiohttp": hook_aiohttp}


def hook(watcher: Watcher, module: ModuleType) -> None:
    # A module of the agent's own may have a library's name.
    with contextlib.suppress(AttributeError):
        HOOKS[module.__name__](watcher, module)


class Finder:
    """An import hook that patches each library once it has loaded."""

    def __init__(self, watcher: Watcher) -> None:
        self.watcher = watcher

    def find_spec(self, name: str, path: Sequence[str] | None,
                  target: ModuleType | None = None) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name in HOOKS else None
        if not spec or not isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            return None

        @patch(spec.loader, "exec_module")
        def exec_module(original: Any, module: ModuleType) -> None:
            original(module)
            hook(self.watcher, module)
        return spec


def install(report: Callable[..., None]) -> Watcher:
    """Calls report with the state, and the other keys, of each of the protocol's "request" messages."""
    watcher = Watcher(report)
    for name in HOOKS.keys() & sys.modules.keys():
        hook(watcher, sys.modules[name])
    sys.meta_path.insert(0, Finder(watcher))
    return watcher
