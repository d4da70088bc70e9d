"""Many clients at once, on the ordinary build and under ThreadSanitizer."""

import signal
import time
from pathlib import Path

import pytest
from crowd import Crowd
from jobs import endless, tiny
from service import BUILD, LONG, eventually


def megabytes(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("RssAnon")) / 1024


def descriptors(pid):
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))


def test_200_clients_get_no_5xx_and_memory_stays_flat(start_daemon, answers):
    daemon = start_daemon(workers=2, threads=1, sweep_seconds=1)
    pid = daemon.process.pid
    samples = []
    with Crowd(200, lambda: daemon, answers, wait=5) as crowd:
        began = time.monotonic()
        for sample in range(1, 13):
            time.sleep(max(began + sample * (5 if LONG else 0.6) - time.monotonic(), 0))
            samples.append(round(megabytes(pid), 1))
    print(f"{len(crowd.acknowledged)} jobs, {dict(crowd.statuses)}, MiB {samples}")
    assert set(crowd.statuses) <= {200, 201, 202}
    assert max(samples[6:]) < max(samples[:6]) + 16
    eventually(lambda: descriptors(pid) < 40)
    assert daemon.metric("ropewalk_buffered_bytes") == daemon.metric("ropewalk_waiters") == 0


@pytest.mark.parametrize("engine", ["sqlite", "postgres"])
def test_the_daemon_is_clean_under_thread_sanitizer(start_daemon, answers, engine, request):
    program = BUILD / "tests" / "server" / "ropewalkd_tsan"
    if not program.exists():
        pytest.skip("this build has no ThreadSanitizer")
    flags = {"workers": 2, "threads": 1, "sweep_seconds": 0.3, "drain_seconds": 1}
    if engine == "postgres":
        flags["store"] = request.getfixturevalue("postgres").new_store()
    # GLib's own allocator hands memory between threads out of the sanitizer's sight.
    daemon = start_daemon(program=program, env={"G_SLICE": "always-malloc"}, **flags)
    with Crowd(40, lambda: daemon, answers, tolerates=[503], wait=0.2) as crowd:
        for seed in range(30 if LONG else 2):
            daemon.process.send_signal(signal.SIGHUP)
            path = f"/v1/jobs/{daemon.submit(endless(seed, priority=99))}"
            daemon.request("PATCH", path, {"priority": 100}).expect(200)
            daemon.get(path, wait=0.8).expect(200)
            daemon.post(path + "/cancel").expect(200)
            daemon.request("DELETE", path).expect(204)
            daemon.run(tiny(seed, priority=100), format="obj")
            daemon.get("/readyz").expect(200)
        assert 503 not in crowd.statuses
        daemon.process.terminate()
        status = daemon.reap()
    daemon.stop()
    assert status == 0
