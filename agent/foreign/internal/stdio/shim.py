"""Runs an agent written for OSWorld, and speaks bench's protocol for it.

Its arguments are a module or a file, and a class. It needs only the standard library.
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
import os
import signal
import sys
import tempfile
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any, Callable, Iterator

MAX_RESPONSE = 1 << 20
# An exception from one of these is the failure of a model's service, and not of the agent.
SERVICE_MODULES = ("anthropic", "botocore", "google.api_core", "groq", "httpx", "openai", "requests", "urllib.error",
                   "urllib3")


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

    def receive(self) -> dict[str, Any]:
        line = self.incoming.readline()
        if not line.endswith(b"\n"):
            sys.exit(0)
        return dict(json.loads(line))

    def send(self, kind: str, **fields: Any) -> None:
        line = json.dumps({"bench": 1, "type": kind, **fields}, default=plain, allow_nan=False)
        self.outgoing.write(line.encode() + b"\n")
        self.outgoing.flush()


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

    def __init__(self, channel: Channel, action_space: str) -> None:
        self.channel = channel
        self.action_space = action_space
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
            self.channel.send("actions", actions=actions, more=True)
            self.receive()
        return self.observation()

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

    def __init__(self, source: str, name: str, channel: Channel) -> None:
        hello = channel.receive()
        module = load(source)
        if not callable(getattr(module, name, None)):
            others = [key for key, value in vars(module).items() if inspect.isclass(value)
                      and (hasattr(value, "predict") or hasattr(value, "step"))]
            raise Unusable(f"there is no class {name}; the agents there are: {', '.join(others) or 'none'}")
        self.env = Env(channel, hello.get("action_space", "pyautogui"))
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


def from_service(error: BaseException) -> bool:
    return any(isinstance(cause, ConnectionError) or (type(cause).__module__ + ".").startswith(module + ".")
               for cause in causes(error) for module in SERVICE_MODULES)


def serve(source: str, name: str, channel: Channel) -> None:
    driver = Driver(source, name, channel)
    logging.basicConfig(level=logging.WARNING)
    logging.getLogger("desktopenv").setLevel(logging.INFO)
    agent = driver.agent
    channel.send("ready", observation_type=str(getattr(agent, "observation_type", "")),
                 terminal=bool(getattr(agent, "require_terminal", False)))
    driver.env.receive()
    driver.reset()
    while True:
        response, actions = driver.predict()
        channel.send("actions", actions=actions, response=as_text(response), usage=getattr(agent, "bench_usage", None))
        driver.env.receive()


def main() -> None:
    source, name = sys.argv[1:]
    sys.argv = [source]
    channel = Channel()
    # The log then shows where an agent hung, or where a library crashed.
    faulthandler.enable()
    faulthandler.register(signal.SIGTERM, chain=True)
    try:
        serve(source, name, channel)
    except Unusable as error:
        channel.send("error", message=str(error))
    except Exception as error:
        trace = error.__traceback__
        while trace and trace.tb_frame.f_globals is globals():
            trace = trace.tb_next
        traceback.print_exception(type(error), error, trace)
        channel.send("error", message=f"{type(error).__name__}: {error}", service=from_service(error))


if __name__ == "__main__":
    main()
