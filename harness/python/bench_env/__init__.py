"""Environments for training and testing computer-use agents, over `bench serve`."""

from ._errors import BenchError
from .client import Client
from .desktop_env import DesktopEnv
from .gym import GymEnv
from .server import Server

__all__ = ["BenchError", "Client", "DesktopEnv", "GymEnv", "Server"]
