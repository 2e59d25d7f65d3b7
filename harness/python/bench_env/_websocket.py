"""The client's side of a WebSocket (RFC 6455), for text messages, which the standard library lacks."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import http.client
import os
import socket
import ssl
import struct
from urllib.parse import SplitResult

_ACCEPT_SUFFIX = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
_TEXT, _CLOSE, _PING, _PONG = 0x1, 0x8, 0x9, 0xA
_FINAL = _MASKED = 0x80
_CONNECT_TIMEOUT = 30


class WebSocket:
    """One connection. Every failure is an OSError."""

    def __init__(self, url: SplitResult, token: str | None, timeout: float) -> None:
        secure = url.scheme in ("https", "wss")
        self._socket = socket.create_connection((url.hostname, url.port or (443 if secure else 80)), _CONNECT_TIMEOUT)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        if secure:
            self._socket = ssl.create_default_context().wrap_socket(self._socket, server_hostname=url.hostname)
        self._reader = self._socket.makefile("rb")
        try:
            self._upgrade(url, token)
        except BaseException:
            self.close()
            raise
        self._socket.settimeout(timeout)

    def _upgrade(self, url: SplitResult, token: str | None) -> None:
        key = base64.b64encode(os.urandom(16)).decode()
        lines = [
            f"GET {url.path.rstrip('/').removesuffix('/ws')}/ws HTTP/1.1",
            f"Host: {url.netloc.rpartition('@')[2]}",
            "Connection: Upgrade",
            "Upgrade: websocket",
            "Sec-WebSocket-Version: 13",
            f"Sec-WebSocket-Key: {key}",
        ]
        if token:
            lines.append("Authorization: Basic " + base64.b64encode(f":{token}".encode()).decode())
        self._socket.sendall("\r\n".join([*lines, "", ""]).encode())
        status = self._reader.readline(1000).decode("latin-1").strip()
        try:
            headers = http.client.parse_headers(self._reader)
        except http.client.HTTPException as error:
            raise ConnectionError(f"the answer is not HTTP: {status}") from error
        accept = base64.b64encode(hashlib.sha1((key + _ACCEPT_SUFFIX).encode()).digest()).decode()
        if headers["Sec-WebSocket-Accept"] != accept:
            length = headers.get("Content-Length", "")
            body = self._reader.read(min(int(length), 500)) if length.isdigit() else b""
            raise ConnectionError(f"{status}: {body.decode(errors='replace').strip()}")

    def send(self, text: str) -> None:
        self._send_frame(_TEXT, text.encode())

    def _send_frame(self, opcode: int, payload: bytes) -> None:
        size = len(payload)
        if size < 126:
            head = struct.pack("!BB", _FINAL | opcode, _MASKED | size)
        elif size < 1 << 16:
            head = struct.pack("!BBH", _FINAL | opcode, _MASKED | 126, size)
        else:
            head = struct.pack("!BBQ", _FINAL | opcode, _MASKED | 127, size)
        mask = os.urandom(4)
        masked = int.from_bytes(payload, "big") ^ int.from_bytes((mask * (size // 4 + 1))[:size], "big")
        self._socket.sendall(head + mask + masked.to_bytes(size, "big"))

    def receive(self) -> bytes:
        """Returns the next message."""
        parts = []
        while True:
            first, size = self._read(2)
            if size >= 126:
                size = int.from_bytes(self._read(2 if size == 126 else 8), "big")
            opcode, payload = first & 0xF, self._read(size)
            if opcode == _CLOSE:
                raise ConnectionError(payload[2:].decode(errors="replace") or "the server closed the session")
            if opcode == _PING:
                self._send_frame(_PONG, payload)
            elif opcode != _PONG:
                parts.append(payload)
                if first & _FINAL:
                    return b"".join(parts)

    def _read(self, size: int) -> bytes:
        data = self._reader.read(size)
        if len(data) < size:
            raise ConnectionError("the server hung up")
        return data

    def close(self) -> None:
        """Ends the connection, even if a forked process holds it too. A signal handler may call it."""
        with contextlib.suppress(OSError):  # the server has gone
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()
        with contextlib.suppress(RuntimeError):  # the signal has interrupted a read
            self._reader.close()
