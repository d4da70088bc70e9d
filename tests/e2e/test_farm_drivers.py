"""Each driver's chunks, joined, are the whole shot."""

import json
import os
import subprocess
import sys
from pathlib import Path

from cli import CLIENT, environment, save_job, swinging
from service import ROOT

DRIVERS = ROOT / "client/farm"


def run_driver(daemon, command, **variables):
    path = f"{CLIENT.parent}:{os.environ['PATH']}"
    env = environment(daemon, PATH=path, **variables)
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def assert_chunks_make_the_shot(daemon, folder):
    def samples(result):
        return result["geometry"]["curves"]["points"]["values"]

    chunks = sorted(folder.iterdir())
    assert [chunk.name for chunk in chunks] == ["shot.1-3.json", "shot.4-6.json", "shot.7-8.json"]
    joined = [sample for chunk in chunks for sample in samples(json.loads(chunk.read_text()))]
    assert joined == samples(daemon.run(swinging()).json())


def test_the_open_job_description_template(daemon, tmp_path):
    settings = {
        "JobFile": save_job(tmp_path, swinging(), "a job.json"),
        "OutputDir": tmp_path / "out",
        "Frames": "1-8",
        "ChunkSize": 3,
        "Format": "json",
    }
    command = [Path(sys.executable).with_name("openjd"), "run", DRIVERS / "ropewalk.openjd.yaml"]
    log = run_driver(daemon, command + [f"-p{name}={value}" for name, value in settings.items()])
    assert log.count("openjd_progress: 100") == 3
    assert_chunks_make_the_shot(daemon, tmp_path / "out")


def test_the_slurm_script_with_the_variables_that_slurm_sets(daemon, tmp_path):
    job = save_job(tmp_path, swinging(), "a job.json")
    for index in ("1", "4", "7"):
        run_driver(
            daemon,
            [DRIVERS / "ropewalk.sbatch", job, tmp_path / "out/shot.json", "8"],
            SLURM_ARRAY_TASK_ID=index,
            SLURM_ARRAY_TASK_STEP="3",
            SLURM_ARRAY_TASK_MAX="7",
        )
    assert_chunks_make_the_shot(daemon, tmp_path / "out")
