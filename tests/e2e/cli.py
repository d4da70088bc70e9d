"""Runs the command line client as a user would."""

import json
import os
import subprocess
import sys

from blender import PYTHONS
from service import BUILD

CLIENT = BUILD / "client" / "ropewalk"


def environment(server=None, **more):
    """Without a server, the client works alone."""
    kept = {name: value for name, value in os.environ.items() if name != "ROPEWALK_URL"}
    kept |= {"ROPEWALK_PYTHON": sys.executable, "ROPEWALK_BLENDER": PYTHONS[0]}
    return {**kept, **({"ROPEWALK_URL": server.url} if server else {}), **more}


def ropewalk(server, *words, status=0, env=None, **more):
    command = [CLIENT, *map(str, words)]
    env = environment(server, **(env or {}))
    done = subprocess.run(command, capture_output=True, text=True, env=env, timeout=120, **more)
    assert done.returncode == status, done.stderr
    return done


def save_job(folder, job, name="job.json"):
    (folder / name).write_text(json.dumps(job))
    return folder / name


def swinging(frames=8):
    """A simulation, whose chunks must replay the frames before them."""
    rope = {
        "points": [[0.1 * i, 1, 0] for i in range(9)],
        "curves": [list(range(9))],
        "point_data": {"pin": [1] + [0] * 8},
    }
    return {
        "inputs": {"curves": rope},
        "frames": {"start": 1, "end": frames},
        "stages": [{"kind": "web.animate"}],
    }


def endless(seed=0):
    """Runs for minutes, and returns little."""
    return {
        "seed": seed,
        "frames": {"start": 1, "end": 100000},
        "output_frames": {"start": 100000},
        "stages": [{"kind": "sample.orb"}, {"kind": "web.animate", "params": {"substeps": 100}}],
    }
