"""Runs a task's test suite inside the machine and prints one line of JSON.

Usage: run_suite.py SUITE FUNCTION SECONDS, where SUITE is beside this file.
It prints nothing if the suite outlasts SECONDS or ends the process.
"""

import faulthandler
import json
import os
import runpy
import shutil
import sys


def run(suite: str, function: str) -> "dict[str, object]":
    try:
        value = runpy.run_path(suite, run_name="suite")[function]()
    except ModuleNotFoundError as error:
        return {"failure": repr(error), "missing": error.name}
    except BaseException as error:
        return {"failure": repr(error)[:1000]}
    if isinstance(value, (int, float)):
        return {"score": max(0.0, min(1.0, float(value)))}
    return {"score": float(bool(value))}


def main() -> None:
    suite, function, seconds = sys.argv[1:]
    folder = os.path.dirname(os.path.abspath(__file__))
    os.chdir(folder)
    os.environ.update(SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")
    report = os.fdopen(os.dup(1), "w")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)
    faulthandler.dump_traceback_later(float(seconds), exit=True)
    print(json.dumps(run(suite, function)), file=report, flush=True)
    os.chdir(os.path.dirname(folder))
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)  # without waiting for threads that the suite left


if __name__ == "__main__":
    main()
