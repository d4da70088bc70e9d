"""Headless Blender uses the add-on, and must end up showing what the service computed."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from service import BUILD, Daemon


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blender")
    own = Daemon(folder / "data")
    script = Path(__file__).with_name("blender_session.py")
    command = ["blender", "--background", "--factory-startup", "--python-exit-code", "1"]
    command += [
        "--python",
        script,
        "--",
        BUILD / "client/ropewalk_blender.zip",
        own.url,
        folder / "seen",
    ]
    try:
        env = {"HOME": str(folder), "PATH": "/usr/bin:/bin"}
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stdout + done.stderr
        jobs = {job["stages"][0]["kind"]: job for job in own.get("/v1/jobs").json()["jobs"]}
        results = {kind: own.result(job["id"]).json() for kind, job in jobs.items()}
        yield json.loads((folder / "seen").read_text()), jobs, results
    finally:
        own.stop()


def x_axes(turns):
    x, y, z, w = np.moveaxis(np.array(turns), -1, 0)
    return np.stack([1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)], axis=-1)


@pytest.mark.parametrize(
    ("use", "kind", "name"),
    [
        ("chain", "chain.curve", "links"),
        ("bridge", "bridge.rig", "planks"),
        ("cobweb", "web.grow", "curves"),
        ("cord", "cord.wrap", "curves"),
        ("petticoat", "petticoat.pack", "layers"),
    ],
)
def test_the_scene_shows_the_animated_result(session, use, kind, name):
    seen, _, results = session
    geometry = results[kind]["geometry"][name]
    expected = np.array(geometry["points"]["values"])
    if "instance_of" in geometry:
        expected = np.concatenate(
            [expected, x_axes(geometry["point_data"]["orient"]["values"])], -1
        )
    elif "curves" in geometry:
        expected = expected[:, np.concatenate(geometry["curves"])]
    assert results[kind]["up"] == "z"
    assert abs(expected[-1] - expected[0]).max() > 1e-3
    np.testing.assert_allclose(seen[use]["first"], expected[0], atol=1e-4)
    np.testing.assert_allclose(seen[use]["last"], expected[-1], atol=1e-4)


def test_edited_and_keyed_parameters_reach_the_service(session):
    params = session[1]["chain.curve"]["stages"][1]["params"]
    assert (params["inner_length"], params["wire"]) == (0.06, 0.015)
    assert params["end_twist"]["values"][::5] == [0, 40]


def test_a_wrong_selection_is_explained(session):
    assert "The garment would be the active mesh" in session[0]["refusal"]
