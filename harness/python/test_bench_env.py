"""TestThePythonPackage, in harness/serve, runs this against simulated machines with one session and four steps."""

import json
import os
import subprocess
import sys
import tempfile
import unittest

import build_backend
from bench_env import BenchError, DesktopEnv, GymEnv

TASK = json.loads(os.environ["COUNT_TO_ONE"])


def click(name: str) -> str:
    with GymEnv(TASK, observation=["items"]) as env:
        box = next(item["box"] for item in env.reset()[0]["items"] if item["text"] == name)
    return f"pyautogui.click({box[0] + 2}, {box[1] + 2})"


ADD, BREAK = click("Add"), click("Break")


class DesktopEnvTest(unittest.TestCase):
    def setUp(self) -> None:
        self.env = DesktopEnv(provider_name="docker", screen_size=(1280, 720), headless=True, from_the_future=1)
        self.addCleanup(self.env.close)

    def test_the_order_of_osworlds_runner(self) -> None:
        first = self.env.reset(task_config=TASK)
        self.assertEqual(set(first), {"screenshot", "accessibility_tree", "terminal", "instruction"})
        self.assertTrue(first["screenshot"].startswith(b"\x89PNG"))
        self.assertIn('name="Add"', first["accessibility_tree"])
        self.assertIsNone(first["terminal"])
        self.assertEqual(self.env._get_obs(), first)
        self.env.controller.start_recording()
        self.assertEqual(self.env.step(ADD, 0.0)[1:], (0, False, {}))
        self.assertEqual(self.env.step("DONE")[1:], (0, True, {"done": True}))
        self.assertEqual(self.env.render(), self.env.controller.get_screenshot())
        self.assertEqual([self.env.evaluate(), self.env.evaluate()], [1, 1])
        self.env.reset(TASK)
        self.assertEqual((self.env.action_history, self.env.evaluate()), ([], 0))

    def test_a_runner_may_append_fail(self) -> None:
        self.env.reset(TASK)
        self.env.step(ADD)
        self.env.step({"action_type": "DONE"})
        self.env.action_history.append("FAIL")
        self.assertEqual(self.env.evaluate(), 0)

    def test_the_servers_limit_ends_the_episode(self) -> None:
        self.env.reset(TASK)
        dones = [self.env.step(action)[2] for action in (ADD, "WAIT", {"action_type": "WAIT"}, "WAIT", ADD)]
        self.assertEqual((dones, self.env.evaluate()), ([False, False, False, True, True], 1))

    def test_a_fault_is_never_a_score(self) -> None:
        self.env.reset(TASK)
        self.assertRaisesRegex(BenchError, "the display is gone", self.env.step, BREAK)
        self.assertRaises(BenchError, self.env.evaluate)
        self.env.reset(TASK)
        self.assertRaisesRegex(BenchError, "no task matches", self.env.reset, "web/nothing")
        self.assertRaises(BenchError, self.env.evaluate)

    def test_reset_follows_close(self) -> None:
        self.env.close()
        self.env.close()
        self.assertEqual(self.env.reset({**TASK, "comment": "é" * 70_000})["instruction"], "Count to 1")

    def test_a_client_that_is_not_let_in_is_told_why(self) -> None:
        self.assertRaisesRegex(BenchError, "needs its token", DesktopEnv, token="wrong")
        with self.assertRaises(BenchError) as caught:
            DesktopEnv()
        self.assertEqual(caught.exception.code, "CAPACITY_REACHED")


class GymEnvTest(unittest.TestCase):
    def test_terminated_and_truncated(self) -> None:
        with GymEnv(observation=[]) as env:
            start = env.reset(options={"task": TASK})
            self.assertEqual(start, ({"instruction": "Count to 1"}, {"task": "local/count-1"}))
            self.assertEqual(env.step({"click": {"name": "Add"}})[1:], (0, False, False, {}))
            _, reward, terminated, truncated, info = env.step("DONE")
            self.assertEqual((reward, terminated, truncated, info["status"]), (1, True, False, "pass"))
            env.reset(options={"task": TASK})
            self.assertEqual([env.step("WAIT")[1:4] for _ in range(4)][-2:], [(0, False, False), (0, False, True)])


class PackagingTest(unittest.TestCase):
    def test_the_wheel_holds_the_whole_package(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            wheel = os.path.join(folder, build_backend.build_wheel(folder))
            code = f"import sys; sys.path.insert(0, {wheel!r}); import bench_env; print(bench_env.__file__)"
            self.assertIn(wheel, subprocess.check_output([sys.executable, "-I", "-c", code], text=True))
