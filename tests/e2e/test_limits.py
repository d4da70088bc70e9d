"""Each stated limit, and the command line that sets it."""

import os
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from jobs import endless, tiny
from service import eventually, refusal


def begin(daemon, head):
    connection = socket.create_connection(daemon.address, timeout=30)
    connection.sendall(head.encode())
    return connection


def post_head(path, length, more=""):
    return f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n{more}\r\n"


@pytest.mark.parametrize(
    "head",
    [
        post_head("/v1/assets", (2 << 30) + 1),
        post_head("/v1/jobs", (16 << 20) + 1, "Expect: 100-continue\r\n"),
    ],
)
def test_a_stated_size_is_refused_before_the_body(daemon, head):
    with begin(daemon, head) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_client_that_sends_first_still_hears_the_refusal(daemon):
    body = b" " * ((16 << 20) - 14) + b'{"stages": []}'
    daemon.run(body)
    assert "16777216" in daemon.post("/v1/jobs", body + b" ").problem(413)["detail"]
    daemon.post("/v1/jobs", iter([body, b" "])).problem(413)


def test_an_asset_past_the_limit_leaves_no_file(start_daemon):
    daemon = start_daemon(max_asset_bytes="1M")
    daemon.post("/v1/assets", iter([bytes(1 << 20), b"x"])).problem(413)
    with begin(daemon, post_head("/v1/assets", 1 << 20) + "x" * 400000):
        eventually(daemon.files)
    eventually(lambda: not daemon.files())
    daemon.upload(bytes(1 << 20))


@pytest.mark.parametrize("head", ["GET /healthz HTTP/1.1\r\nX: ", post_head("/v1/assets", 5000)])
def test_a_hang_up_that_arrives_with_the_last_bytes_is_noticed(start_daemon, head):
    daemon = start_daemon(client_timeout=600)
    with begin(daemon, head) as connection:
        eventually(lambda: daemon.metric("ropewalk_connections") == 2)
        daemon.process.send_signal(signal.SIGSTOP)
        os.waitpid(daemon.process.pid, os.WUNTRACED)
        connection.sendall(b"x")
    daemon.process.send_signal(signal.SIGCONT)
    eventually(lambda: daemon.metric("ropewalk_connections") == 1)
    assert not daemon.files()


def test_deep_nesting_is_refused(daemon):
    response = daemon.post("/v1/jobs", b"[" * 100000)
    assert 400 <= response.status < 500 and "64" in response.json()["detail"]


def test_the_daemons_time_limit_beats_a_jobs_own(start_daemon):
    daemon = start_daemon(max_job_seconds=0.1)
    assert "limit of 0.1 s" in daemon.post("/v1/run", endless(timeout=50)).problem(422)["detail"]


def test_bodies_in_memory_are_bounded(start_daemon):
    daemon = start_daemon(max_json_bytes="100K", max_buffered_bytes="100K")
    body = b" " * 60000 + b'{"stages": []}'
    with begin(daemon, post_head("/v1/jobs", 100000) + " " * 60000):
        eventually(lambda: daemon.metric("ropewalk_buffered_bytes") == 60000)
        daemon.post("/v1/jobs", body).problem(429)
    eventually(lambda: daemon.metric("ropewalk_buffered_bytes") == 0)
    daemon.run(body)


def test_waiters_are_bounded_and_leave_with_their_clients(start_daemon):
    daemon = start_daemon(max_waiters=2, quick_seconds=0)
    with ThreadPoolExecutor() as pool, daemon.solvers_paused():
        job = daemon.submit(tiny())
        running = pool.submit(daemon.run, tiny(1))
        with begin(daemon, f"GET /v1/jobs/{job}?wait=300 HTTP/1.1\r\nHost: localhost\r\n\r\n"):
            eventually(lambda: daemon.metric("ropewalk_waiters") == 2)
            daemon.get(f"/v1/jobs/{job}", wait=1).problem(429)
            daemon.post("/v1/run", tiny(2)).problem(429)
            daemon.job(job)
        eventually(lambda: daemon.metric("ropewalk_waiters") == 1)
    running.result()


def test_connections_past_the_limit_are_told_so(start_daemon):
    daemon = start_daemon(max_connections=3)
    held = [daemon.connect() for _ in range(3)]
    for connection in held:
        connection.request("GET", "/healthz")
        connection.getresponse().read()
    assert daemon.get("/healthz").problem(503)
    for connection in held:
        connection.close()
    eventually(lambda: daemon.get("/healthz").status == 200)


@pytest.mark.parametrize("head", ["GET /healthz HTTP/1.1\r\nX: ", post_head("/v1/jobs", 5000)])
def test_a_trickling_client_is_dropped(start_daemon, head):
    daemon = start_daemon(client_timeout=1)
    with begin(daemon, head) as connection, pytest.raises(ConnectionError):
        for _ in range(200):
            connection.sendall(b"x")
            time.sleep(0.05)
    assert daemon.metric("ropewalk_slow_clients_total") == 1


def test_waiting_for_a_job_is_not_being_slow(start_daemon):
    daemon = start_daemon(client_timeout=1)
    with daemon.solvers_paused():
        assert daemon.job(daemon.submit(tiny()), wait=1.6)["finished_at"] is None


def test_sizes_and_times_take_suffixes(start_daemon):
    daemon = start_daemon(max_asset_bytes="1.5GiB", keep_seconds="2d", max_json_bytes="64k")
    limits = daemon.get("/v1/limits").json()
    assert (limits["max_asset_bytes"], limits["keep_seconds"]) == (3 << 29, 172800)
    assert limits["max_json_bytes"] == 65536


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ({"workers": "1.5"}, "--workers takes a whole number"),
        ({"max_job_bytes": "8 gigs"}, "--max-job-bytes takes a size"),
        ({"max_json_depth": 5000}, "from 8 to 500"),
        ({"log_level": "inf"}, "info"),
        ({"listen": "8750"}, "HOST:PORT"),
        ({"store": "mysql"}, "postgresql://"),
        ({"no_such_flag": True}, "--no-such-flag"),
    ],
)
def test_a_bad_flag_is_named(tmp_path, flags, words):
    assert words in refusal(tmp_path / "data", **flags)


def test_a_port_or_folder_in_use_is_named(daemon, tmp_path):
    assert "in use" in refusal(tmp_path / "data", listen=daemon.url.removeprefix("http://"))
    assert "another daemon" in refusal(daemon.data)
