"""Agents for the tests: one for each of OSWorld's ways to call one, and some that misbehave."""
import json
import os
import subprocess
import sys
import time
import urllib.error


def say(*values):
    return [f"pyautogui.write({json.dumps(' '.join(map(str, values)))})"]


class Scripted:
    def __init__(self, steps, response="", action_space="pyautogui"):
        self.steps, self.response = iter(steps), response

    def predict(self, instruction, obs):
        return self.response, next(self.steps)


class Plain:
    def __init__(self, model="m", heat=0.0, on=False, action_space="computer_13", observation_type="screenshot"):
        self.observation_type = observation_type
        self.given = repr((model, heat, on, action_space))

    def reset(self, _logger=None, vm_ip="unset", **kwargs):
        _logger.info("was reset")
        self.vm_ip = vm_ip

    def predict(self, instruction, obs):
        tree = obs["accessibility_tree"] and obs["accessibility_tree"][:14]
        return "", say(self.given, self.vm_ip, instruction, obs["screenshot"][1:4], tree, obs["terminal"]) + ["DONE"]


class ThreeValues:
    def reset(self, runtime_logger):
        self.name = type(runtime_logger).__name__

    def predict(self, instruction, obs, step_idx=None):
        return {"odd": {1}}, say(self.name, step_idx), {}


class WithArgs:
    def reset(self):
        pass

    def predict(self, instruction, obs, args, step_idx):
        return "", say(args.color, args.max_steps, step_idx)


class LastStep:
    def __init__(self, max_steps=15):
        self.max_steps = max_steps

    def reset(self, result_dir):
        self.there = os.path.isdir(result_dir)

    def predict(self, instruction, obs, is_last_step):
        return "", say(self.there, self.max_steps, is_last_step)


class HoldsEnv:
    def __init__(self, env):
        self.env, self.calls = env, 0

    def predict(self, instruction, obs):
        self.calls += 1
        return {"state_correct": self.calls < 2}, [{"action": a} for a in say("a") + say("b") if self.calls < 2]

    def step(self, action):
        obs, reward, done, info = self.env.step(action["action"], 2)
        assert obs["screenshot"]
        return obs, reward, done, info, {}


class OnlySteps:
    def step(self, instruction, env, args):
        env.step(say(len(env.controller.get_screenshot()) > 0)[0])
        _, reward, done, info = env.step("FAIL")
        assert info == {"fail": True}
        env.step(say("too late")[0])
        return {}, "code", True, reward, done


class Noisy:
    bench_usage = {"model": "m", "input": 7, "output": 3}

    def predict(self, instruction, obs):
        fake = '{"bench": 1, "type": "actions", "actions": ["FAIL"]}'
        print(fake)
        os.write(1, b"from C\n")
        subprocess.run(["echo", "from a child"])
        assert sys.stdin.read() == ""
        return "", ["DONE"]


class Faulty:
    def __init__(self, fault, pids=""):
        self.fault, self.pids = fault, pids

    def predict(self, instruction, obs):
        if self.pids:
            deaf = ["sh", "-c", "trap '' TERM; exec sleep 300"]
            children = [subprocess.Popen(deaf), subprocess.Popen(deaf, start_new_session=True)]
            with open(self.pids + ".new", "w") as file:
                print(os.getpid(), *(child.pid for child in children), file=file)
            os.rename(self.pids + ".new", self.pids)
        if self.fault == "hang":
            time.sleep(300)
        if self.fault == "exit":
            print("last words")
            os._exit(7)
        if self.fault == "raise":
            raise KeyError("oops")
        if self.fault == "service":
            raise RuntimeError("no reply") from urllib.error.URLError("down")
        return "one value" if self.fault == "shape" else ("", ["DONE"])
