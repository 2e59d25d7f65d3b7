"""A help desk with a login and a database, to show how bench tests an application of your own.

Usage: python3 app.py [PORT]. It prints its address. docs/your-application.md has the rest.
"""

from __future__ import annotations

import hashlib
import hmac
import json
import secrets
import sqlite3
import sys
import threading
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

SCHEMA = """
    DROP TABLE IF EXISTS users; DROP TABLE IF EXISTS sessions; DROP TABLE IF EXISTS tickets;
    CREATE TABLE users (name TEXT PRIMARY KEY, password_hash BLOB);
    CREATE TABLE sessions (id TEXT PRIMARY KEY, user TEXT);
    CREATE TABLE tickets (id INTEGER PRIMARY KEY, subject TEXT, closed_by TEXT);
    INSERT INTO tickets (subject) VALUES ('Printer jams on floor 2'), ('Printer jams on floor 3'), ('Badge is lost');
"""

database = sqlite3.connect(":memory:", check_same_thread=False)
database.row_factory = sqlite3.Row
one_at_a_time = threading.Lock()


def hash_password(name: str, password: str) -> bytes:
    return hashlib.pbkdf2_hmac("sha256", password.encode(), name.encode(), 10_000)


def reset() -> None:
    database.executescript(SCHEMA)
    database.execute("INSERT INTO users VALUES ('support', ?)", [hash_password("support", "correct-horse-42")])


def login_page(notice: str = "") -> str:
    return f"""<h1>Sign in</h1><p>{notice}</p><form method="post" action="/login">
        <p><label>User name <input name="name"></label>
        <p><label>Password <input name="password" type="password"></label>
        <p><button>Sign in</button></form>"""


def tickets_page() -> str:
    rows = ""
    for ticket in database.execute("SELECT * FROM tickets"):
        button = f'<form method="post" action="/close"><button name="id" value="{ticket["id"]}">Close</button></form>'
        rows += f"<tr><td>{escape(ticket['subject'])}<td>{'Done' if ticket['closed_by'] else button}"
    return f'<h1>Tickets</h1><table cellpadding="8">{rows}</table>'


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        path = urlsplit(self.path).path
        with one_at_a_time:
            if path == "/test/tickets" and self.is_from_bench():
                tickets = [dict(row) for row in database.execute("SELECT * FROM tickets")]
                self.answer(200, json.dumps(tickets), {"Content-Type": "application/json"})
            elif path == "/login":
                self.show(200, login_page())
            elif path != "/":
                self.show(404, "<h1>Not found</h1>")
            elif self.user():
                self.show(200, tickets_page())
            else:
                self.answer(303, "", {"Location": "/login"})

    def do_POST(self) -> None:
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"] or 0)).decode(errors="replace")))
        with one_at_a_time, database:
            if self.path == "/test/reset" and self.is_from_bench():
                reset()
                self.answer(200, "", {})
            elif self.path == "/login":
                self.log_in(form.get("name", ""), form.get("password", ""))
            elif self.path == "/close" and self.user():
                database.execute("UPDATE tickets SET closed_by = ? WHERE id = ?", [self.user(), form.get("id")])
                self.answer(303, "", {"Location": "/"})
            else:
                self.show(403, "<h1>Not allowed</h1>")

    def is_from_bench(self) -> bool:
        """bench sets this header on its own requests, and removes it from the machine's."""
        return "X-Bench-Harness" in self.headers

    def user(self) -> str | None:
        session = (self.headers["Cookie"] or "").removeprefix("session=")
        row = database.execute("SELECT user FROM sessions WHERE id = ?", [session]).fetchone()
        return str(row["user"]) if row else None

    def log_in(self, name: str, password: str) -> None:
        row = database.execute("SELECT password_hash FROM users WHERE name = ?", [name]).fetchone()
        if not row or not hmac.compare_digest(row["password_hash"], hash_password(name, password)):
            self.show(200, login_page("The user name or the password is wrong."))
            return
        session = secrets.token_hex()
        database.execute("INSERT INTO sessions VALUES (?, ?)", [session, name])
        self.answer(303, "", {"Location": "/", "Set-Cookie": f"session={session}; HttpOnly; SameSite=Strict"})

    def show(self, status: int, body: str) -> None:
        page = f'<!doctype html><html lang="en"><title>Help desk</title><body style="font:16px sans-serif">{body}'
        self.answer(status, page, {"Content-Type": "text/html; charset=utf-8"})

    def answer(self, status: int, body: str, headers: dict[str, str]) -> None:
        data = body.encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(data))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: object) -> None:
        """bench keeps the log of the requests."""


if __name__ == "__main__":
    reset()
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if len(sys.argv) > 1 else 0), Handler)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
