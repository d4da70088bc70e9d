"""Work that is kept between jobs: whose it is, when it goes, and that no byte depends on it."""

import hashlib
import math
import os
import signal
import time

import pytest
from jobs import large, tiny, windy
from service import Client, eventually

# As paths, these would leave the data folder, and be one on a disk that folds case.
OWNERS = ["../../light", "../../LIGHT"]


def whirled(last=4000):
    """A tube's frames are carried through time, so its last needs all that came before."""
    keys = [
        [[i / 50, math.sin(i / 9 + turn), math.cos(i / 7 - turn)] for i in range(1000)]
        for turn in range(3)
    ]
    points = {"frames": [1, 2000, 4000], "values": keys}
    return {
        "device": "cpu",
        "output_frames": {"start": last, "end": last},
        "inputs": {"curves": {"points": points, "curves": [list(range(1000))]}},
        "stages": [{"kind": "curves.tubes"}],
    }


def run(client, job):
    """The result's bytes, and how its last stage came by them."""
    response = client.run(job, format="safetensors")
    stage = client.get(response.headers["Location"]).json()["stages"][-1]
    return response.body, (stage["reused"], stage["resumed_at"])


def kept(daemon):
    return [path for path in daemon.data.glob("reuse/*/*") if "partial" not in path.name]


def plant(daemon, name, size=0, age=0.0):
    path = daemon.data / "reuse" / hashlib.sha256(b"local").hexdigest() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_name("new").write_bytes(bytes(size))
    os.utime(path.with_name("new"), (time.time() - age,) * 2)
    return path.with_name("new").rename(path)


@pytest.fixture(scope="module")
def right(daemon):
    body, how = run(daemon, whirled())
    assert how == (False, None)
    return body


def test_each_owner_reuses_only_its_own(start_daemon, tmp_path, right):
    tokens = {owner: str(number) * 16 for number, owner in enumerate(OWNERS)}
    (tmp_path / "tokens").write_text("".join(f"{o} {token}\n" for o, token in tokens.items()))
    daemon = start_daemon(token_file=tmp_path / "tokens", sweep_seconds=0.1)
    first, second = (Client(daemon.url, token) for token in tokens.values())
    run(first, whirled(last=3000))
    assert run(second, whirled(last=3001))[1] == (False, None)
    body, (_, resumed_at) = run(first, whirled())
    assert body == right and 2000 < resumed_at <= 3000
    assert run(first, {**whirled(), "outputs": ["tubes"]})[1] == (True, None)
    assert len({path.parent for path in kept(daemon)}) == 2
    for job in first.get("/v1/jobs").json()["jobs"]:
        first.request("DELETE", f"/v1/jobs/{job['id']}").expect(204)
    eventually(lambda: len(list(daemon.data.glob("reuse/*"))) == 1)
    assert run(second, whirled(last=3500))[1][1] > 2000


@pytest.mark.parametrize("request_", [whirled(), windy(frames=600, rings=16)], ids=["tube", "web"])
def test_a_retried_attempt_resumes(start_daemon, daemon, request_):
    own = start_daemon(quick_seconds=0)
    job = own.submit(request_)
    # The first file may be an earlier stage's output rather than a state.
    eventually(lambda: len(kept(own)) > 2)
    os.kill(own.workers()[0], signal.SIGKILL)
    done = own.wait(job)
    assert done["attempts"] == 2 and done["stages"][-1]["resumed_at"] > 1
    assert own.result(job, format="safetensors").body == run(daemon, request_)[0]


def test_damaged_entries_change_no_byte(start_daemon, right):
    daemon = start_daemon()
    run(daemon, whirled(last=3000))
    assert kept(daemon)
    for number, path in enumerate(kept(daemon)):
        data = path.read_bytes()
        path.write_bytes(
            data[:100] + bytes([data[100] ^ 1]) + data[101:] if number % 2 else data[:99]
        )
    assert run(daemon, whirled()) == (right, (False, None))


def test_entries_go_by_age_and_before_any_result(start_daemon):
    daemon = start_daemon(keep_bytes="1M", keep_seconds="1d", sweep_seconds=0.1)
    job = daemon.wait(daemon.submit(large()))
    room = (1 << 20) - job["result_bytes"] - 400000  # less the request
    staying = [plant(daemon, "1" * 32, room // 2, 60), plant(daemon, "partial-abcdef", 10, 60)]
    going = [plant(daemon, "2" * 32, 10, 90000), plant(daemon, "partial-ghijkl", 10, 700)]
    eventually(lambda: not any(path.exists() for path in going))
    oldest = plant(daemon, "3" * 32, room, 120)
    eventually(lambda: not oldest.exists())
    assert all(path.exists() for path in staying)
    huge = plant(daemon, "4" * 32, 2 << 20)
    eventually(lambda: not huge.exists())
    assert daemon.job(job["id"]) == job


@pytest.mark.parametrize("reserve", ["0", "2M"])
def test_entries_make_way_on_a_full_disk(small_disk, start_daemon, tmp_path, reserve):
    (small_disk / "data").mkdir()
    (tmp_path / "data").symlink_to(small_disk / "data")
    daemon = start_daemon(min_free_bytes=reserve)
    daemon.run(tiny())

    def fill():
        room = os.statvfs(small_disk)
        return plant(daemon, "1" * 32, room.f_bavail * room.f_frsize)

    fill()
    daemon.upload(bytes(1 << 20))
    with daemon.solvers_paused():
        job = daemon.wait_until_running(daemon.submit(large()))
        fill()
    daemon.wait(job)
    fill()
    daemon.result(job)
    fill()
    daemon.request("DELETE", f"/v1/jobs/{job}").expect(204)
