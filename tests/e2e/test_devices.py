"""The daemon as its OpenCL driver sees it, through tests/compute/interposer.c."""

import ctypes
import json
import mmap
import os
import signal

import pytest
from cli import ropewalk, save_job
from jobs import tiny, worth_a_gpu
from service import BUILD, eventually

KERNEL, TRANSFER, ALLOCATION, WAIT = range(4)
OUT_OF_RESOURCES, CRASH = -5, 1
LAYOUTS = {"plain": {}, "gpu": {"ROPEWALK_GPU_LAYOUT": "1"}}


class Interposer(ctypes.Structure):
    _fields_ = (
        ("calls", ctypes.c_int64 * 4),
        ("bytes_read", ctypes.c_int64),
        ("argument_calls", ctypes.c_int64),
        ("fail_at", ctypes.c_int64 * 4),
        ("failure", ctypes.c_int64),
        ("fails_silently", ctypes.c_int64),
        ("largest_buffer", ctypes.c_int64),
        ("total_memory", ctypes.c_int64),
        ("build_milliseconds", ctypes.c_int64),
        ("crashes_on_load", ctypes.c_int64),
        ("source_edit", ctypes.c_char * 192),
    )


@pytest.fixture
def interposed(daemon, tmp_path):
    """An environment that loads the interposer, and the state that its processes share."""
    if len(daemon.get("/v1/devices").json()["devices"]) < 2:
        pytest.skip("there is no OpenCL device")
    path = tmp_path / "interposer"
    path.write_bytes(bytes(ctypes.sizeof(Interposer)))
    with path.open("r+b") as file:
        driver = Interposer.from_buffer(mmap.mmap(file.fileno(), 0))
    return {"LD_PRELOAD": BUILD / "tests/compute/libinterposer.so", "INTERPOSER_FILE": path}, driver


@pytest.fixture
def watched(interposed, start_daemon):
    """Starts a daemon, and returns it with the interposer that its workers share."""
    env, driver = interposed

    def start(layout="gpu", quick_seconds=0, **flags):
        return start_daemon(env=env | LAYOUTS[layout], quick_seconds=quick_seconds, **flags), driver

    return start


def run(daemon, job):
    done = daemon.wait(daemon.submit(job))
    return done["stages"][-1], daemon.result(done["id"], format="safetensors").body


@pytest.mark.parametrize("kind", [KERNEL, TRANSFER])
def test_a_command_that_fails_silently_costs_a_worker_and_no_byte(watched, daemon, kind):
    own, driver = watched()
    assert run(own, worth_a_gpu(0))[0]["device"] == "opencl:0"
    (first_worker,) = own.workers()
    driver.failure, driver.fails_silently = OUT_OF_RESOURCES, True
    driver.fail_at[kind] = driver.calls[kind] + 2
    stage, result = run(own, worth_a_gpu(1))
    assert stage["device"] == "cpu" and "OpenCL error -5" in stage["fallback_reason"]
    assert result == run(daemon, worth_a_gpu(1, "cpu"))[1]
    assert run(own, worth_a_gpu(2))[0]["device"] == "opencl:0"
    assert first_worker not in own.workers()
    assert len(own.events("device_fault")) == 1


def test_jobs_too_large_for_the_device_run_on_the_cpu_and_retire_nothing(watched):
    own, driver = watched()
    assert run(own, worth_a_gpu(0))[0]["device"] == "opencl:0"
    workers = own.workers()
    driver.failure = OUT_OF_RESOURCES
    for seed in range(1, 5):
        driver.fail_at[ALLOCATION] = driver.calls[ALLOCATION] + seed
        stage, _ = run(own, worth_a_gpu(seed))
        assert stage["device"] == "cpu" and "out of memory" in stage["fallback_reason"]
    assert run(own, worth_a_gpu(5))[0]["device"] == "opencl:0"
    assert own.workers() == workers and not own.events("device_fault")


def test_a_crash_in_the_self_test_is_tried_again_on_the_cpu(watched):
    own, driver = watched(log_level="debug")
    driver.build_milliseconds = 60_000
    job = own.submit(worth_a_gpu(0))
    eventually(lambda: "opencl:0" in str(own.events("device_taken")))
    os.kill(own.workers()[0], signal.SIGKILL)
    assert "on opencl:0" in own.wait(job)["stages"][-1]["fallback_reason"]


def test_so_is_a_crash_in_a_kernel(watched):
    own, driver = watched()
    assert run(own, worth_a_gpu(0))[0]["device"] == "opencl:0"
    driver.fail_at[KERNEL], driver.failure = driver.calls[KERNEL] + 1, CRASH
    done = own.wait(own.submit(worth_a_gpu(1)))
    assert (done["attempts"], done["stages"][0]["device"]) == (2, "cpu")
    assert "on opencl:0" in done["stages"][0]["fallback_reason"]


def test_a_driver_that_crashes_as_it_loads_costs_no_job(watched):
    own, driver = watched()
    driver.crashes_on_load = True
    jobs = [own.wait(own.submit(worth_a_gpu(seed))) for seed in range(4)]
    assert [job["attempts"] for job in jobs] == [2, 2, 2, 1]
    assert "retired" in jobs[-1]["stages"][-1]["fallback_reason"]


@pytest.mark.parametrize("fault", ["none", "loading", "crash", "error"])
def test_a_run_with_no_service_outlives_its_driver(interposed, daemon, tmp_path, fault):
    env, driver = interposed
    out = tmp_path / "a.safetensors"
    words = ["run", save_job(tmp_path, worth_a_gpu()), "--json", "-o", out]
    done = json.loads(ropewalk(None, *words, env=env | LAYOUTS["gpu"]).stdout)
    assert done["stages"][0]["device"] == "opencl:0"
    if fault != "none":
        driver.crashes_on_load = fault == "loading"
        driver.fail_at[KERNEL] = 2 * driver.calls[KERNEL]
        driver.failure = CRASH if fault == "crash" else OUT_OF_RESOURCES
        done = json.loads(ropewalk(None, *words, env=env | LAYOUTS["gpu"]).stdout)
        assert (done["stages"][0]["device"], done["attempts"]) == ("cpu", 1 + (fault != "error"))
    assert out.read_bytes() == run(daemon, worth_a_gpu(0, "cpu"))[1]


def test_and_loads_none_for_work_that_could_not_repay_that(interposed, tmp_path):
    env, driver = interposed
    driver.crashes_on_load = True
    done = ropewalk(None, "run", save_job(tmp_path, worth_a_gpu()), "--json", env=env)
    assert json.loads(done.stdout)["attempts"] == 1


def test_a_slow_compiler_does_not_use_up_the_spare_workers_time(watched):
    own, driver = watched(quick_seconds=2)
    tubes = {**tiny(), "device": "opencl"}
    tubes["stages"] = [{"kind": "curves.tubes", "in": {"curves": "line"}}]
    own.run(tubes)  # fills the driver's cache, so that only the delay below is slow
    driver.build_milliseconds = 2500
    with own.solvers_paused():
        own.wait_until_running(own.submit(tiny(1)))
        assert own.job(own.submit({**tubes, "seed": 1}), wait=30)["state"] == "succeeded"
    assert not own.events("job_requeued")


def orb_web(daemon):
    orb = {"kind": "sample.orb", "params": {"radials": 32, "rings": 20, "segments": 16}}
    return {"stages": [orb]}


def grown_web(daemon):
    base = {"kind": "web.base", "params": {"segment_length": 0.002}}
    stages = [{"kind": "sample.table"}, {"kind": "web.grow"}, base, {"kind": "web.settle"}]
    grown = daemon.wait(daemon.submit({"stages": stages, "device": "cpu"}))["id"]
    inputs = {name: {"job": grown, "geometry": name} for name in ("curves", "collider")}
    return {"inputs": inputs, "stages": []}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("web", [orb_web, grown_web])
def test_a_web_waits_at_most_twice_a_frame_and_downloads_little_but_its_output(
    watched, web, layout
):
    own, driver = watched(layout)
    frames = 12
    job = {**web(own), "frames": {"start": 1, "end": frames}, "outputs": ["curves"]}
    job["stages"].append({"kind": "web.animate", "params": {"wind": [0.5, 0, 3]}})
    stage, result = run(own, {**job, "device": "opencl"})
    assert stage["device"] == "opencl:0"
    assert 0 < driver.calls[WAIT] <= 2 * frames
    assert 0 < driver.bytes_read <= 1.25 * len(result)
    assert result == run(own, {**job, "device": "cpu"})[1]
