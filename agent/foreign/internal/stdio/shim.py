"""Runs an agent written for OSWorld, and speaks bench's protocol for it.

Its arguments are a module or a file, a class, and the source of http_hooks.py. It needs only the standard library.
"""
from __future__ import annotations

import argparse
import ast
import base64
import faulthandler
import importlib
import importlib.machinery
import importlib.util
import inspect
import json
import logging
import numbers
import os
import signal
import sys
import tempfile
import threading
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any, Callable, Iterator

MAX_RESPONSE = 1 << 20
MAX_ERROR = 10_000
MAX_LINE = 16 << 20
# The statuses by which a service rejects what the agent sent.
BAD_REQUEST = (400, 413, 422)
# An exception from one of these is the failure of a model's service, and not of the agent.
SERVICE_MODULES = ("aiohttp", "anthropic", "botocore", "google.api_core", "groq", "httpx", "openai", "requests",
                   "urllib.error", "urllib3")


class Unusable(Exception):
    """The agent cannot be run as it was named. A traceback would add nothing."""


class Channel:
    """The protocol, on private copies of standard input and output.

    Whatever the agent, a C library or a child writes to standard output goes to standard error.
    """

    def __init__(self) -> None:
        self.incoming = os.fdopen(os.dup(0), "rb")
        self.outgoing = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.lock = threading.Lock()

    def receive(self) -> dict[str, Any]:
        line = self.incoming.readline()
        if not line.endswith(b"\n"):
            sys.exit(0)
        return dict(json.loads(line))

    def send(self, kind: str, **fields: Any) -> None:
        line = json.dumps({"bench": 1, "type": kind, **fields}, default=plain, allow_nan=False)
        if len(line) >= MAX_LINE:
            raise Unusable(f"the agent's actions take {len(line)} bytes, and the limit is {MAX_LINE}")
        with self.lock:
            self.outgoing.write(line.encode() + b"\n")
            self.outgoing.flush()


class Meter:
    """Reads an agent's bench_usage, which is the total of the current prediction, and gives out each part once."""

    def __init__(self) -> None:
        self.start(None)

    def start(self, agent: Any) -> None:
        """Begins a prediction. What the attribute holds is left over from the last one."""
        self.agent = agent
        self.stale = getattr(agent, "bench_usage", None)
        self.stale_copy = dict(self.stale) if isinstance(self.stale, dict) else None
        self.reported: dict[str, Any] = {}

    def growth(self) -> dict[str, Any] | None:
        """Returns what the agent has spent since the last report, if anything."""
        usage = getattr(self.agent, "bench_usage", None)
        if not isinstance(usage, dict) or (usage is self.stale and usage == self.stale_copy and not self.reported):
            return None
        more = {key: max(0, value - self.reported.get(key, 0)) for key, value in usage.items()
                if isinstance(value, numbers.Real)}
        if not any(more.values()):
            return None
        self.reported.update({key: self.reported.get(key, 0) + value for key, value in more.items()})
        return {**usage, **more}

    def rest(self) -> Any:
        """Returns the usage to report at the end of a prediction."""
        return self.growth() if self.reported else getattr(self.agent, "bench_usage", None)


def plain(value: Any) -> Any:
    """Stands in for what JSON cannot hold. NumPy's numbers and arrays have tolist."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def as_text(response: Any) -> str:
    if response is None or isinstance(response, str):
        return (response or "")[:MAX_RESPONSE]
    try:
        return json.dumps(response, default=plain, ensure_ascii=False)[:MAX_RESPONSE]
    except (TypeError, ValueError):
        return repr(response)[:MAX_RESPONSE]


class Env:
    """As much of OSWorld's DesktopEnv, and of its controller, as agents that hold one use."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.meter = Meter()
        self.action_space = "pyautogui"
        self.controller = self
        self.vm_ip = None
        self.seen: dict[str, Any] = {}
        self.ending: str | None = None

    def receive(self) -> None:
        self.seen = self.channel.receive()
        self.screen_width, self.screen_height = self.seen["size"]

    def observation(self) -> dict[str, Any]:
        obs = {key: self.seen[key] for key in ("accessibility_tree", "terminal", "instruction")}
        return {"screenshot": base64.b64decode(self.seen["screenshot"]), **obs}

    def act(self, *actions: Any) -> dict[str, Any]:
        if not self.seen:
            raise Unusable("the agent uses its environment while it is built, before there is a machine")
        if not self.ending:
            self.channel.send("actions", actions=actions, more=True, usage=self.meter.growth())
            self.receive()
        return self.observation()

    def report_usage(self) -> None:
        """Reports what the agent has spent within a prediction. Past the cost limit, it does not return."""
        usage = None if self.ending else self.meter.growth()
        if usage:
            self.channel.send("actions", actions=[], more=True, usage=usage)
            self.receive()

    def step(self, action: Any, pause: float = 0) -> tuple[dict[str, Any], int, bool, dict[str, bool]]:
        word = action.get("action_type") if isinstance(action, dict) else action
        if word in ("DONE", "FAIL"):
            self.ending = self.ending or word
        return self.act(action), 0, bool(self.ending), {self.ending.lower(): True} if self.ending else {}

    def _get_obs(self) -> dict[str, Any]:
        return self.act()

    def get_screenshot(self) -> Any:
        return self.act()["screenshot"]

    def get_accessibility_tree(self) -> Any:
        return self.act()["accessibility_tree"]

    def get_terminal_output(self) -> Any:
        return self.act()["terminal"]


def load(source: str) -> ModuleType:
    sys.path.insert(0, os.getcwd())
    if not source.endswith(".py") and os.sep not in source:
        return importlib.import_module(source)
    file = Path(source).absolute()
    root, name = file.parent, file.stem
    while (root / "__init__.py").exists() and root != root.parent:
        root, name = root.parent, root.name + "." + name
    sys.path.insert(0, str(root))
    if root != file.parent:
        sys.path.append(str(file.parent))
        return importlib.import_module(name)
    if name in sys.modules:
        name += "_agent"
    loader = importlib.machinery.SourceFileLoader(name, str(file))
    spec = importlib.util.spec_from_file_location(name, file, loader=loader)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def parameters(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    return dict(inspect.signature(function).parameters)


def required(p: inspect.Parameter) -> bool:
    return p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)


def named(wanted: dict[str, inspect.Parameter], offered: dict[str, Any]) -> dict[str, Any]:
    """Returns those of the offered arguments that a parameter asks for by name."""
    return {name: value for name, value in offered.items()
            if name in wanted and wanted[name].kind is not inspect.Parameter.VAR_POSITIONAL}


def typed(text: str, p: inspect.Parameter | None) -> Any:
    """Reads the value of an --agent-arg as JSON or a Python literal, unless its parameter is a string."""
    if p and (isinstance(p.default, str) or p.annotation in (str, "str")):
        return text
    readers: tuple[Callable[[str], Any], ...] = (json.loads, ast.literal_eval)
    for read in readers:
        try:
            return read(text)
        except (ValueError, SyntaxError):
            pass
    return text


def build(cls: Any, hello: dict[str, Any], env: Env, args: argparse.Namespace) -> Any:
    wanted = parameters(cls)
    takes_any = any(p.kind is p.VAR_KEYWORD for p in wanted.values())
    methods = [getattr(cls, name) for name in ("predict", "step") if hasattr(cls, name)]
    reads_args = any("args" in found and required(found["args"]) for found in [wanted, *map(parameters, methods)])
    given = named(wanted, {"env": env, "args": args, "max_steps": hello["max_steps"]})
    for name, usual in (("action_space", "pyautogui"), ("observation_type", "screenshot_a11y_tree")):
        # OSWorld's runners ask for pyautogui, and its stock agent cannot start with its own default.
        if name in wanted and (name in hello or required(wanted[name]) or wanted[name].default == "computer_13"):
            given[name] = hello.get(name, usual)
    for name, text in (hello["args"] or {}).items():
        value = typed(text, wanted.get(name))
        setattr(args, name, value)
        if name in wanted or takes_any:
            given[name] = value
        elif not reads_args:
            raise Unusable(f"--agent-arg {name}: {cls.__name__} takes {', '.join(wanted) or 'no arguments'}")
    for name, p in wanted.items():
        if required(p) and name not in given:
            raise Unusable(f"{cls.__name__} needs --agent-arg {name}=VALUE")
    return cls(**given)


class Driver:
    """Calls an agent's methods in whichever of OSWorld's ways their signatures ask for."""

    def __init__(self, source: str, name: str, env: Env) -> None:
        hello = env.channel.receive()
        module = load(source)
        if not callable(getattr(module, name, None)):
            others = [key for key, value in vars(module).items() if inspect.isclass(value)
                      and (hasattr(value, "predict") or hasattr(value, "step"))]
            raise Unusable(f"there is no class {name}; the agents there are: {', '.join(others) or 'none'}")
        self.env = env
        env.action_space = hello.get("action_space", env.action_space)
        self.args = argparse.Namespace(max_steps=hello["max_steps"])
        self.agent = build(getattr(module, name), hello, self.env, self.args)
        if hasattr(self.agent, "predict"):
            for p in list(parameters(self.agent.predict).values())[2:]:
                if required(p) and p.name not in self.extras(1, 1):
                    raise Unusable(f"{name}.predict needs {p.name}, which none of OSWorld's loops gives")
        elif not hasattr(self.agent, "step"):
            raise Unusable(f"{name} has no method predict(instruction, obs)")

    def extras(self, step: int, max_steps: int) -> dict[str, Any]:
        return {"step_idx": step - 1, "is_last_step": step == max_steps, "args": self.args}

    def reset(self) -> None:
        if not hasattr(self.agent, "reset"):
            return
        logger = logging.getLogger("desktopenv.example")
        given: dict[str, Any] = {}
        for name, p in parameters(self.agent.reset).items():
            if name == "result_dir":
                self.scratch = tempfile.TemporaryDirectory(prefix="bench-agent-")
                given[name] = self.scratch.name
            elif name == "vm_ip":
                given[name] = self.env.vm_ip
            elif p.kind is p.VAR_POSITIONAL and not given:
                self.agent.reset(logger)
                return
            elif "logger" in name or required(p):
                given[name] = logger
        self.agent.reset(**given)

    def predict(self) -> tuple[Any, list[Any]]:
        """Returns the response, and the actions that are still to be done."""
        agent, env, seen = self.agent, self.env, self.env.seen
        env.meter.start(agent)
        if not hasattr(agent, "predict"):
            _, code, status, _, done = agent.step(seen["instruction"], env, self.args)
            return code, self.ending(done or status is False)
        extras = named(parameters(agent.predict), self.extras(seen["step"], seen["max_steps"]))
        result = agent.predict(seen["instruction"], env.observation(), **extras)
        if result is None:
            return None, []
        if not isinstance(result, (tuple, list)) or len(result) < 2:
            raise Unusable(f"predict returned {result!r:.200}, and not (response, actions)")
        response, actions = result[0], result[1] or []
        actions = [actions] if isinstance(actions, (str, dict)) else list(actions)
        if not callable(getattr(agent, "step", None)) or getattr(agent, "env", None) is not env:
            return response, self.ending(False) + actions
        # The agent holds the environment, and carries out its own actions.
        done = isinstance(response, dict) and not response.get("state_correct", True)
        for action in actions:
            stepped = agent.step(action)
            done = done or bool(env.ending) or (isinstance(stepped, tuple) and len(stepped) > 2 and bool(stepped[2]))
            if done:
                break
        return response, self.ending(done)

    def ending(self, done: bool) -> list[Any]:
        return [self.env.ending or "DONE"] if done or self.env.ending else []


def causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


class Service:
    """The agent's model service, as http_hooks.py sees it."""

    def __init__(self, hooks_source: str, env: Env) -> None:
        self.env, self.pid = env, os.getpid()
        self.hooks = ModuleType("http_hooks")
        exec(compile(hooks_source, "<bench's HTTP hooks>", "exec"), vars(self.hooks))
        self.watcher = self.hooks.install(self.report)

    def report(self, state: str, **fields: Any) -> None:
        if os.getpid() != self.pid:  # a forked child may have copied the channel's lock while it was held
            return
        if state == "started" and threading.current_thread() is threading.main_thread():
            self.env.report_usage()
        self.env.channel.send("request", state=state, **fields)

    def caused(self, error: BaseException) -> bool:
        """Returns whether an exception is the service's failure, and not the agent's bad request."""
        found = [cause for cause in causes(error) if isinstance(cause, ConnectionError)
                 or any((type(cause).__module__ + ".").startswith(module + ".") for module in SERVICE_MODULES)]
        return bool(found) and (self.hooks.status_of(found[0]) or self.watcher.last_status) not in BAD_REQUEST

    def warning(self) -> str:
        host, self.watcher.doubt = self.watcher.doubt, ""
        return f"the agent's POST to {host} failed, and was not taken for a model call" if host else ""


def serve(source: str, name: str, env: Env, service: Service) -> None:
    driver = Driver(source, name, env)
    logging.basicConfig(level=logging.WARNING)
    logging.getLogger("desktopenv").setLevel(logging.INFO)
    agent = driver.agent
    service.watcher.ready = True
    env.channel.send("ready", observation_type=str(getattr(agent, "observation_type", "")),
                     terminal=bool(getattr(agent, "require_terminal", False)))
    env.receive()
    driver.reset()
    while True:
        response, actions = driver.predict()
        env.channel.send("actions", actions=actions, response=as_text(response), usage=env.meter.rest(),
                         warning=service.warning())
        env.meter.start(None)
        env.receive()


def main() -> None:
    source, name, hooks_source = sys.argv[1:]
    sys.argv = [source]
    env = Env(Channel())
    # The log then shows where an agent hung, or where a library crashed.
    faulthandler.enable()
    faulthandler.register(signal.SIGTERM, chain=True)
    service = Service(hooks_source, env)
    try:
        serve(source, name, env, service)
    except Unusable as error:
        env.channel.send("error", message=str(error), usage=env.meter.growth())
    except Exception as error:
        trace = error.__traceback__
        while trace and trace.tb_frame.f_globals is globals():
            trace = trace.tb_next
        traceback.print_exception(type(error), error, trace)
        env.channel.send("error", message=f"{type(error).__name__}: {error}"[:MAX_ERROR], service=service.caused(error),
                         usage=env.meter.growth(), warning=service.warning())


if __name__ == "__main__":
    main()
