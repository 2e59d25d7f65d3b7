"""An agent that calls a model through any HTTP library, and hides a failure as OSWorld's agents do."""
import asyncio
import http.client
import time
import urllib.parse
import urllib.request


def with_urllib(url):
    return urllib.request.urlopen(url, b"{}").read()


def with_http_client(url):
    parts = urllib.parse.urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc)
    connection.request("POST", parts.path, b"{}")
    return connection.getresponse().read()


def with_urllib3(url):
    import urllib3
    return urllib3.PoolManager().request("POST", url, body=b"{}").data


def with_requests(url):
    import requests
    response = requests.post(url, json={})
    response.raise_for_status()
    return response.content


def with_requests_stream(url):
    import requests
    return b"".join(requests.post(url, json={}, stream=True).iter_lines())


def with_httpx(url):
    import httpx
    return httpx.post(url, json={}, timeout=1200).content


def with_httpx_stream(url):
    import httpx
    with httpx.stream("POST", url, json={}, timeout=1200) as response:
        return b"".join(response.iter_bytes())


async def with_httpx_async(url):
    import httpx
    async with httpx.AsyncClient(timeout=1200) as client, client.stream("POST", url, json={}) as response:
        return await response.aread()


async def with_aiohttp(url):
    import aiohttp
    async with aiohttp.ClientSession() as session, session.post(url, json={}) as response:
        return await response.read()


class Caller:
    """Each prediction takes the first good answer for its actions. With none, it does as give_up says."""

    def __init__(self, url, library="urllib", tries=1, pause=0.0, give_up="FAIL", telemetry=""):
        self.url, self.post, self.tries, self.pause = url, globals()["with_" + library], tries, pause
        self.give_up, self.telemetry = give_up, telemetry

    def call(self, url):
        body = self.post(url)
        body = asyncio.run(body) if asyncio.iscoroutine(body) else body
        if body not in (b"DONE", b"WAIT"):
            raise ValueError(body)
        return body.decode()

    def predict(self, instruction, obs):
        action = self.give_up
        for _ in range(self.tries):
            try:
                action = self.call(self.url)
                break
            except Exception:
                if self.give_up == "raise":
                    raise
                time.sleep(self.pause)
        if self.telemetry:
            try:
                self.call(self.telemetry)
            except Exception:
                pass
        return "", [action]


class Spender:
    """Makes calls of a dollar each within one prediction, and ignores every exception."""

    def __init__(self, url, calls, crash=False):
        self.url, self.calls, self.crash = url, calls, crash

    def predict(self, instruction, obs):
        self.bench_usage = {"model": "m", "cost_usd": 0}
        for _ in range(self.calls):
            try:
                with_urllib(self.url)
                self.bench_usage["cost_usd"] += 1
            except BaseException:
                pass
        assert not self.crash
        return "", ["DONE"]
