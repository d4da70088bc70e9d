"""The command line client against real daemons."""

import base64
import gzip
import json
import os
import pty
import signal
import struct
import subprocess

import pytest
from cli import CLIENT, endless, environment, ropewalk, save_job, swinging
from jobs import tiny
from service import ROOT, eventually

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 {} 0\nf 1 2 3\n"


def test_run_gives_the_bytes_that_http_gives(daemon, tmp_path):
    job = swinging()
    job["stages"][0]["params"] = {"gravity": 0.1 + 0.2}
    path = save_job(tmp_path, job)
    ropewalk(daemon, "run", path, "-o", tmp_path / "new/a.SAFETENSORS", "-o", tmp_path / "a.png")
    stored = daemon.run(job, format="safetensors").body
    assert (tmp_path / "new/a.SAFETENSORS").read_bytes() == stored
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    piped = ropewalk(daemon, "run", "-", input=json.dumps(job))
    assert piped.stdout.encode() == daemon.run(job).body


def test_a_private_daemon_leaves_nothing_behind(tmp_path):
    (tmp_path / "tmp").mkdir()
    path = save_job(tmp_path, swinging())
    done = ropewalk(None, "run", path, "--dry-run", env={"TMPDIR": str(tmp_path / "tmp")})
    assert json.loads(done.stdout)["stages"][0]["kind"] == "web.animate"
    assert not list((tmp_path / "tmp").iterdir())


def test_chunks_equal_the_shot_and_print_progress(daemon, tmp_path):
    path = save_job(tmp_path, swinging())
    whole = daemon.run(swinging()).json()["geometry"]["curves"]["points"]["values"]
    out = tmp_path / "chunk.json"
    done = ropewalk(daemon, "run", path, "--frames", "5-8x3", "-o", out, "--progress", "lines")
    assert json.loads(out.read_text())["geometry"]["curves"]["points"]["values"] == whole[4::3]
    lines = done.stdout.splitlines()
    assert (lines[0], lines[-1]) == ("Progress: 0%", "Progress: 100%")
    ropewalk(daemon, "run", path, "--frames", "2-3:0.5", "-o", tmp_path / "f.###.obj")
    names = sorted(file.name for file in tmp_path.glob("*.obj"))
    assert names == ["f.002.5.obj", "f.002.obj", "f.003.obj"]


@pytest.mark.parametrize(
    ("given", "written"),
    [
        ("take #1.obj", ["take #1.obj"]),
        ("C#.obj", ["C#.obj"]),
        ("#2 of ##3.obj", ["#2 of ##3.obj"]),
        ("take #1.##.obj", ["take #1.01.obj", "take #1.02.obj"]),
        ("take_#.obj", ["take_1.obj", "take_2.obj"]),
    ],
)
def test_only_a_hash_that_stands_apart_is_a_frame_number(daemon, tmp_path, given, written):
    (tmp_path / "take 11.obj").write_text("kept")
    done = ropewalk(daemon, "run", "-", "-o", given, input=json.dumps(swinging(2)), cwd=tmp_path)
    assert sorted(os.listdir(tmp_path)) == sorted([*written, "take 11.obj"])
    assert (tmp_path / "take 11.obj").read_text() == "kept"
    said = [line for line in done.stderr.splitlines() if line.startswith("wrote")]
    assert said == [f"wrote {name}" for name in written]


def test_a_bad_escape_and_a_gzipped_job_are_named_by_the_daemon_and_the_client(daemon, tmp_path):
    escape = rb'{"stages": [], "label": "D:\users\renders"}'
    for text, words in ((escape, "backslash"), (gzip.compress(b'{"stages": []}'), "gzip")):
        (tmp_path / "job.json").write_bytes(text)
        assert words in ropewalk(daemon, "run", tmp_path / "job.json", status=3).stderr
        reply = daemon.post("/v1/jobs", text)
        assert reply.status == 400 and words in reply.json()["detail"]


def test_an_address_must_be_http(tmp_path):
    done = ropewalk(None, "jobs", "--server", tmp_path.as_uri(), status=2)
    assert "not an http or https address" in done.stderr


def test_a_terminal_gets_a_bar(daemon, tmp_path):
    ours, theirs = pty.openpty()
    command = [CLIENT, "run", save_job(tmp_path, swinging()), "-o", tmp_path / "a.obj"]
    subprocess.run(command, stderr=theirs, env=environment(daemon), check=True)
    assert b"[" + b"#" * 30 + b"] 100%" in os.read(ours, 10000)


def test_files_and_sequences_are_uploaded_from_beside_the_job(daemon, tmp_path):
    for frame in (9, 10, 11):
        (tmp_path / f"é {frame}.OBJ").write_text(TRIANGLE.format(frame))
    mesh = {"file": "é 9.OBJ", "cache": {"file": "é #.OBJ"}}
    path = save_job(tmp_path, {"inputs": {"mesh": mesh}, "stages": []})
    points = json.loads(ropewalk(daemon, "run", path, cwd="/").stdout)["geometry"]["mesh"]["points"]
    assert points["frames"] == [sample[2][1] for sample in points["values"]] == [9, 10, 11]
    (tmp_path / "é 10.OBJ").unlink()
    assert "é 11.OBJ follows é 9.OBJ" in ropewalk(daemon, "run", path, status=5).stderr


def test_a_gltf_is_packed_with_its_buffers(daemon, tmp_path):
    (tmp_path / "my points.bin").write_bytes(struct.pack("<10f", 7, 0, 0, 0, 1, 0, 0, 0, 2, 0))
    indices = base64.b64encode(struct.pack("<3H", 2, 0, 1)).decode()
    model = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 1}, "indices": 0}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5123, "count": 3, "type": "SCALAR"},
            {"bufferView": 1, "componentType": 5126, "count": 3, "type": "VEC3"},
        ],
        "bufferViews": [
            {"buffer": 0, "byteLength": 6},
            {"buffer": 1, "byteOffset": 4, "byteLength": 36},
        ],
        "buffers": [
            {"uri": f"data:application/octet-stream;base64,{indices}", "byteLength": 6},
            {"uri": "my%20points.bin", "byteLength": 40},
        ],
    }
    save_job(tmp_path, model, "model.gltf")
    path = save_job(tmp_path, {"inputs": {"mesh": {"file": "model.gltf"}}, "stages": []})
    mesh = json.loads(ropewalk(daemon, "run", path).stdout)["geometry"]["mesh"]
    assert (mesh["points"], mesh["faces"]) == ([[0, 0, 0], [1, 0, 0], [0, 2, 0]], [[2, 0, 1]])
    for outside in ("../points.bin", "%2e%2e/points.bin", str(tmp_path / "my points.bin")):
        model["buffers"][1]["uri"] = outside
        save_job(tmp_path, model, "model.gltf")
        assert "not a file beside it" in ropewalk(daemon, "run", path, status=3).stderr


def test_submit_wait_get_list_cancel_delete(start_daemon, tmp_path):
    own = start_daemon()
    quick = ropewalk(
        own, "submit", save_job(tmp_path, tiny()), "--label", "é\x1b[2J"
    ).stdout.strip()
    slow = ropewalk(own, "submit", save_job(tmp_path, endless()), "--priority", 7).stdout.strip()
    assert json.loads(ropewalk(own, "wait", quick, "--json").stdout)["state"] == "succeeded"
    assert ropewalk(own, "get", quick).stdout.encode() == own.result(quick).body
    ropewalk(own, "cancel", slow)
    assert "cancelled" in ropewalk(own, "wait", slow, status=1).stderr
    rows = [line.split() for line in ropewalk(own, "jobs").stdout.splitlines()[1:]]
    assert rows == [
        [slow, "cancelled", rows[0][2], "7"],
        [quick, "succeeded", "100%", "50", "é?[2J"],
    ]
    ropewalk(own, "delete", "missing", quick, status=3)
    assert [job["id"] for job in json.loads(ropewalk(own, "jobs", "--json").stdout)] == [slow]


@pytest.mark.parametrize(
    ("text", "words", "status", "message"),
    [
        ('{"stages": []}', ["--frames", "x"], 2, "--frames takes"),
        ('{"stages": []}', ["--nonsense"], 2, "--help"),
        ('{"stages": []}', ["-o", "a.fbx"], 3, "unknown format"),
        ('{"stages": [],}', [], 3, "line 1, column 15"),
        ('{"stages": [], "fsp": 1}', [], 3, 'did you mean "fps"? (at /fsp)'),
        ('{"stages": [], "inputs": {"a": {"file": "gone.obj"}}}', [], 5, "gone.obj"),
        ('{"stages": []}', ["-o", "job.json/a.obj"], 5, "cannot write"),
    ],
)
def test_a_fault_has_its_status_and_keeps_the_old_file(
    daemon, tmp_path, text, words, status, message
):
    (tmp_path / "job.json").write_text(text)
    (tmp_path / "old.obj").write_text("old")
    for at in (daemon, None):
        done = ropewalk(at, "run", "job.json", "-o", "old.obj", *words, status=status, cwd=tmp_path)
        assert message in done.stderr
    assert sorted(os.listdir(tmp_path)) == ["job.json", "old.obj"]
    assert (tmp_path / "old.obj").read_text() == "old"


def test_an_interrupt_cancels_the_job(start_daemon, tmp_path):
    own = start_daemon()
    command = [CLIENT, "run", save_job(tmp_path, endless()), "-o", tmp_path / "a.obj"]
    with subprocess.Popen(command, env=environment(own), stderr=subprocess.DEVNULL) as client:
        jobs = eventually(lambda: own.get("/v1/jobs", state="running").json()["jobs"])
        client.send_signal(signal.SIGTERM)
        assert client.wait(30) == 130
    own.wait(jobs[0]["id"], "cancelled")


def test_the_client_waits_out_a_restart(start_daemon, tmp_path):
    own = start_daemon()
    own.flags["listen"] = own.url.removeprefix("http://")
    path = save_job(tmp_path, tiny())
    own.kill()
    assert "cannot reach" in ropewalk(own, "run", path, status=4).stderr
    command = [CLIENT, "run", path, "--retry", "60"]
    with subprocess.Popen(command, env=environment(own), stdout=subprocess.PIPE) as client:
        own.start()
        assert client.communicate(timeout=60)[0] == own.run(tiny()).body


def test_tokens(start_daemon, tmp_path):
    (tmp_path / "token").write_text("0123456789abcdef\r\n")
    own = start_daemon(token_file=tmp_path / "token")
    assert "ROPEWALK_TOKEN" in ropewalk(own, "jobs", status=3).stderr
    ropewalk(own, "jobs", "--token-file", tmp_path / "token")
    ropewalk(own, "jobs", env={"ROPEWALK_TOKEN": "0123456789abcdef"})


def test_the_service_describes_itself(daemon):
    assert "gravity (number, m/s²" in ropewalk(daemon, "stages", "web.settle").stdout
    assert '"web.settle"?' in ropewalk(daemon, "stages", "web.setle", status=3).stderr
    assert "opencl:0" in ropewalk(daemon, "devices").stdout
    assert "speed, same bytes" in ropewalk(daemon, "selftest", "orb").stdout


def test_the_reference_page_is_current(daemon):
    page = ropewalk(daemon, "stages", "--markdown").stdout
    assert page == (ROOT / "docs/reference.md").read_text(), "run ./dev docs"
