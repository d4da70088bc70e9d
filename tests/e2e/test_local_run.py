"""`ropewalk run` with no service, against a daemon."""

import contextlib
import json
import os
import resource
import signal
import struct
import subprocess
from pathlib import Path

import pytest
from cli import CLIENT, endless, environment, ropewalk, save_job, swinging
from format_jobs import AWKWARD
from jobs import NOT_A_MESH, after, reading
from service import ROOT, eventually

EVERY_EXAMPLE = sorted(ROOT.glob("client/examples/*.json"))
HEADER_PADDING = 32768


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def run_both_ways(daemon, tmp_path, path, *words):
    """Returns the files that it wrote, having checked that a daemon's are the same."""
    outcomes = []
    for server, folder in ((None, tmp_path / "here"), (daemon, tmp_path / "there")):
        folder.mkdir()
        done = ropewalk(server, "run", path, *words, cwd=folder)
        outcomes.append((files_in(folder), done.stdout, done.stderr))
    (ours, *our_words), (theirs, *their_words) = outcomes
    assert our_words == their_words and ours.keys() == theirs.keys()
    assert [name for name in ours if ours[name] != theirs[name]] == []
    return ours


@pytest.mark.parametrize("path", EVERY_EXAMPLE, ids=lambda path: path.stem)
def test_a_file_that_is_written_as_frames_are_made_has_the_daemons_bytes(daemon, tmp_path, path):
    words = ["-o", "early.safetensors", "-o", "late.safetensors", "--report", "--device", "cpu"]
    early, late = run_both_ways(daemon, tmp_path, path, *words).values()
    assert early == late


@pytest.mark.parametrize("name", ["awkward", "chain", "bridge_collapse", "lasso", "web_fresh"])
def test_so_has_every_format(daemon, tmp_path, name):
    example = ROOT / f"client/examples/{name}.json"
    path = save_job(tmp_path, AWKWARD) if name == "awkward" else example
    outputs = ["a.usda", "a.json", "a.safetensors", "b.safetensors", "a.#.obj", "a.glb", "a.png"]
    words = [word for output in outputs for word in ("-o", output)]
    assert len(run_both_ways(daemon, tmp_path, path, "--frames", "2-3", *words)) == 8


def test_files_are_read_and_options_obeyed(daemon, tmp_path):
    for frame in (1, 2):
        (tmp_path / f"{frame}.obj").write_text(f"v 0 0 0\nv 1 0 0\nv 0 {frame} 0\nf 1 2 3\n")
    inputs = {"moving": {"file": "1.obj", "cache": {"file": "#.obj"}}, "still": {"file": "2.obj"}}
    path = save_job(tmp_path, {"inputs": inputs, "stages": []})
    words = ["--geometry", "moving", "-o", "a.safetensors", "-o", "a.pc2", "-o", "a.ply"]
    files = run_both_ways(daemon, tmp_path, path, *words)
    assert b"moving/points" in files["a.safetensors"] and b"still" not in files["a.safetensors"]


def long_shot(frames):
    line = [[[i, height, 0] for i in range(20)] for height in (0, 1)]
    curves = {"points": {"frames": [1, frames], "values": line}, "curves": [list(range(20))]}
    stages = [{"kind": "curves.tubes", "params": {"sides": 3}}]
    return {"inputs": {"curves": curves}, "stages": stages}


def header_of(result):
    return result[8 : 8 + struct.unpack("<Q", result[:8])[0]]


def test_a_report_that_outgrows_the_headers_padding_moves_the_frames(daemon, tmp_path):
    used = len(header_of(daemon.run(long_shot(6000), format="safetensors").body).rstrip())
    frames = 6000 + (HEADER_PADDING - used) // len("6000,") + 2
    path = save_job(tmp_path, long_shot(frames))
    header = header_of(run_both_ways(daemon, tmp_path, path, "-o", "a.safetensors").popitem()[1])
    assert 8 + len(header) == 2 * HEADER_PADDING
    assert len(header.rstrip()) < HEADER_PADDING + len('{"kind":"curves.tubes"}')


def without_what_varies(job):
    for key in ("id", "created_at", "started_at", "finished_at"):
        job[key] = len(job[key])
    for stage in job["stages"]:
        stage["seconds"] = stage["seconds"] > 0
    return job


def test_the_job_is_printed_as_a_service_prints_it(start_daemon, tmp_path):
    path = save_job(tmp_path, swinging())
    words = ["run", path, "--json", "--label", "take 2", "--priority", "7"]
    ours, theirs = (json.loads(ropewalk(at, *words).stdout) for at in (None, start_daemon()))
    assert without_what_varies(ours) == without_what_varies(theirs)


def test_so_is_a_failure(daemon, tmp_path):
    (tmp_path / "bad.obj").write_bytes(NOT_A_MESH)
    path = save_job(tmp_path, {"inputs": {"mesh": {"file": "bad.obj"}}, "stages": []})
    ours, theirs = (ropewalk(at, "run", path, "--json", status=3) for at in (None, daemon))
    assert ours.stderr == theirs.stderr
    assert json.loads(ours.stdout)["error"] == json.loads(theirs.stdout)["error"]


@pytest.mark.parametrize("job", [after("0" * 32), reading("a" * 64)])
def test_what_a_service_holds_is_refused(tmp_path, job):
    assert "--server" in ropewalk(None, "run", save_job(tmp_path, job), status=3).stderr


def test_progress_ends_once_the_file_is_there(tmp_path):
    words = ["run", save_job(tmp_path, swinging()), "--progress", "lines", "-o", "a.obj"]
    lines = ropewalk(None, *words, cwd=tmp_path).stdout.splitlines()
    assert (lines[0], lines[-1]) == ("Progress: 0%", "Progress: 100%")


def test_a_timeout_ends_the_job(tmp_path):
    path = save_job(tmp_path, {**endless(), "timeout": 0.2})
    done = ropewalk(None, "run", path, "-o", tmp_path / "a.safetensors", status=3)
    assert "past its timeout of 0.2 s (at /timeout)" in done.stderr
    assert os.listdir(tmp_path) == ["job.json"]


def slow_and_large():
    return {"frames": {"start": 1, "end": 5000}, "stages": endless()["stages"]}


def is_writing_early(process, folder):
    """Whether it holds a file there that has no name."""
    with contextlib.suppress(FileNotFoundError):
        held = [os.readlink(link) for link in Path(f"/proc/{process}/fd").iterdir()]
        return any(name.startswith(f"{folder}/") and name.endswith("(deleted)") for name in held)
    return False


def solver_once_writing(client, folder):
    client.stdout.readline()
    solver = int(Path(f"/proc/{client.pid}/task/{client.pid}/children").read_text())
    eventually(lambda: is_writing_early(solver, folder))
    return solver


def test_a_closed_stream_does_not_become_the_file(tmp_path):
    path = save_job(tmp_path, slow_and_large())
    command = [CLIENT, "run", path, "-o", tmp_path / "a.safetensors", "--progress=lines"]
    closing = {"env": environment(), "preexec_fn": lambda: os.close(2)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **closing) as run:
        solver = solver_once_writing(run, tmp_path)
        errors = os.readlink(f"/proc/{solver}/fd/2")
        run.terminate()
    assert errors == "/dev/null"


def test_a_daemon_writes_early_too_and_a_cancelled_job_leaves_nothing(start_daemon, tmp_path):
    own = start_daemon()
    job = own.submit(slow_and_large())
    eventually(lambda: any(is_writing_early(worker, tmp_path) for worker in own.workers()))
    own.post(f"/v1/jobs/{job}/cancel")
    own.wait(job, "cancelled")
    assert not own.files()


def has_ended(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] == "Z"
    except OSError:
        return True


@pytest.mark.parametrize(
    ("whom", "number", "status"),
    [
        ("client", signal.SIGINT, 130),
        ("client", signal.SIGTERM, 130),
        ("group", signal.SIGINT, 130),
        ("client", signal.SIGKILL, -9),
        ("group", signal.SIGKILL, -9),
        ("solver", signal.SIGKILL, 1),
    ],
)
def test_a_signal_leaves_no_process_and_only_the_old_file(tmp_path, whom, number, status):
    old = tmp_path / "a.safetensors"
    old.write_text("old")
    command = [CLIENT, "run", save_job(tmp_path, slow_and_large()), "-o", old, "--progress=lines"]
    env = environment(TMPDIR=str(tmp_path))
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, start_new_session=True) as run:
        solver = solver_once_writing(run, tmp_path)
        os.kill({"client": run.pid, "group": -run.pid, "solver": solver}[whom], number)
        assert run.wait(30) == status
    eventually(lambda: has_ended(solver))
    assert sorted(os.listdir(tmp_path)) == ["a.safetensors", "job.json"]
    assert old.read_text() == "old"


def limit_files_to_a_mebibyte():
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))


@pytest.mark.parametrize("name", ["a.safetensors", "a.json"])
def test_a_file_that_cannot_be_finished_leaves_the_old_one(tmp_path, name):
    (tmp_path / name).write_text("old")
    words = ["run", ROOT / "client/examples/orb.json", "-o", tmp_path / name]
    done = ropewalk(None, *words, status=5, preexec_fn=limit_files_to_a_mebibyte)
    assert "File too large" in done.stderr
    assert files_in(tmp_path) == {name: b"old"}
