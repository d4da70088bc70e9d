"""Whole shots, from `ropewalk run` to the file on disk. Usage: shots.py BUILD [BUILD_OF_1.0.0]

There is no service, so nothing is reused and no page is warm.
"""

import json
import os
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import table

ROUNDS = 3
EXAMPLES = Path(__file__).resolve().parents[3] / "client/examples"
Job = dict[str, Any]


def skirt(data: Path, name: str) -> Job:
    """The job in docs/petticoats.md."""
    inputs = {
        port: {"file": f"{data}/{mesh}.obj", "cache": {"file": f"{data}/{mesh}.pc2"}}
        for port, mesh in {"garment": name, "body": "legs"}.items()
    }
    layers = {"count": 3, "ruffles": 32, "extent": [0.3, 1]}
    stages = [{"kind": "petticoat.pack"}, {"kind": "petticoat.layers", "params": layers}]
    return {"inputs": inputs, "stages": stages}


def web(*last: Job) -> list[Job]:
    return [*({"kind": f"web.{name}"} for name in ("grow", "base", "settle")), *last]


def chair(data: Path) -> Job:
    """The job in docs/cobwebs.md."""
    breeze = {"kind": "web.animate", "params": {"wind": [0.3, 0, 0.8], "turbulence": 1}}
    return {
        "inputs": {"collider": {"file": f"{data}/chair.obj"}},
        "frames": {"start": 1, "end": 48},
        "stages": web({"kind": "web.knit"}, breeze),
    }


def time_run(build: Path, job: Job, out: Path, *flags: str) -> tuple[float, str]:
    out.unlink(missing_ok=True)
    command = [str(build / "client/ropewalk"), "run", "-", "-q", "-o", str(out), *flags]
    start = time.perf_counter()
    said = subprocess.check_output(command, input=json.dumps(job), text=True)
    return time.perf_counter() - start, said


def playing_time(result: Path) -> float:
    with result.open("rb") as file:
        (size,) = struct.unpack("<Q", file.read(8))
        about = json.loads(json.loads(file.read(size))["__metadata__"]["ropewalk"])
    return float((about["frames"][-1] - about["frames"][0] + 1) / about["fps"])


def measure_shot(work: str, job: Job, build: Path, release: Path | None, out: Path) -> None:
    ours, theirs = [], []
    for _ in range(ROUNDS):
        if release:
            theirs.append(time_run(release, job, out)[0])
        ours.append(time_run(build, job, out, "--json"))
    seconds, said = min(ours)
    outside = seconds - sum(stage["seconds"] for stage in json.loads(said)["stages"])
    plays = playing_time(out)
    details = f"{1e3 * seconds:.0f} ms for {plays:.2f} s and {out.stat().st_size / 1e6:.1f} MB"
    if theirs:
        details += f"; 1.0.0 took {1e3 * min(theirs):.0f} ms"
    table.ratio(work, "playing time over ours", plays / seconds, ("≥", 4), details)
    share = 100 * outside / seconds
    table.ratio(work, "percent outside the stages", share, ("≤", 15), f"{1e3 * outside:.0f} ms")


def main(build: Path, release: Path | None = None) -> None:
    os.environ.pop("ROPEWALK_URL", None)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "shot.safetensors")
        if named := os.environ.get("ROPEWALK_TEST_DATA"):
            data = Path(named).resolve()
            measure_shot("The gown job", skirt(data, "gown"), build, release, out)
            measure_shot("The limp skirt job", skirt(data, "limp_skirt"), build, release, out)
            measure_shot("The chair job", chair(data), build, release, out)
        else:
            table.note("The gown, limp skirt and chair jobs", "ROPEWALK_TEST_DATA is not set")
        for path in sorted(EXAMPLES.glob("*.json")):
            measure_shot(f"Example `{path.stem}`", json.loads(path.read_text()), build, None, out)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
