"""Reads the selection and the parameters over the scene's frames, and makes a job of them."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .ropewalk import Geometry, Keyed
from .techniques import TECHNIQUES, Input, Source, Technique

Array = NDArray[Any]


def read(collection: Any, name: str, dtype: type, width: int = 1) -> Array:
    values: Array = np.empty(len(collection) * width, dtype)
    collection.foreach_get(name, values)
    return values.reshape(-1, width) if width > 1 else values


def chain_edges(edges: list[list[int]]) -> list[list[int]]:
    """Joins edges into curves that end at junctions and loose ends, or close on themselves."""
    neighbours: dict[int, list[int]] = defaultdict(list)
    for a, b in edges:
        neighbours[a].append(b)
        neighbours[b].append(a)
    passes_through = {point for point, others in neighbours.items() if len(others) == 2}
    curves = []
    for start in sorted(neighbours, key=lambda point: (point in passes_through, point)):
        while neighbours[start]:
            curve = [start]
            while len(curve) == 1 or (curve[-1] in passes_through and curve[-1] != start):
                following = min(neighbours[curve[-1]])
                neighbours[curve[-1]].remove(following)
                neighbours[following].remove(curve[-1])
                curve.append(following)
            curves.append(curve)
    return curves


@dataclass
class Shape:
    """One object: its topology at the first frame, and its world points at each."""

    source: Any
    curves: list[list[int]]
    faces: list[list[int]]
    pins: list[int]
    samples: list[Array]

    @staticmethod
    def of(source: Any, depsgraph: Any) -> "Shape":
        evaluated = source.evaluated_get(depsgraph)
        mesh = evaluated.to_mesh()
        faces = [list(polygon.vertices) for polygon in mesh.polygons]
        curves = [] if faces else chain_edges(read(mesh.edges, "vertices", np.int32, 2).tolist())
        group = source.vertex_groups.find("pin")
        pins = [
            int(any(g.group == group and g.weight >= 0.5 for g in v.groups)) for v in mesh.vertices
        ]
        evaluated.to_mesh_clear()
        return Shape(source, curves, faces, pins, [])

    def add_sample(self, depsgraph: Any, frame: int) -> None:
        evaluated = self.source.evaluated_get(depsgraph)
        points = read(evaluated.to_mesh().vertices, "co", np.float32, 3)
        matrix = np.array(evaluated.matrix_world)
        evaluated.to_mesh_clear()
        if len(points) != len(self.pins):
            raise ValueError(f'"{self.source.name}" changes its number of points at frame {frame}')
        self.samples.append((points @ matrix[:3, :3].T + matrix[:3, 3]).astype(np.float32))


def over_time(frames: range, samples: Any) -> Any:
    values = np.asarray(samples)
    return samples[0] if (values == values[0]).all() else Keyed(list(frames), values)


def join(shapes: list[Shape], frames: range) -> Geometry:
    curves, faces, pins = [], [], list[int]()
    for shape in shapes:
        curves += [[index + len(pins) for index in curve] for curve in shape.curves]
        faces += [[index + len(pins) for index in face] for face in shape.faces]
        pins += shape.pins
    points = over_time(frames, np.concatenate([shape.samples for shape in shapes], axis=1))
    return Geometry(points, curves, faces, point_data={"pin": pins} if any(pins) else None)


def shapes_for(wanted: Input, shapes: list[Shape], active: Any) -> list[Shape]:
    meshes = [shape for shape in shapes if shape.faces]
    found = {
        Source.CURVES: [shape for shape in shapes if shape.curves],
        Source.MESHES: meshes,
        Source.ACTIVE_MESH: [shape for shape in meshes if shape.source == active],
        Source.OTHER_MESHES: [shape for shape in meshes if shape.source != active],
    }[wanted.source]
    if not found and not wanted.optional:
        note = " (a curve with a bevel counts as a mesh)" if wanted.source is Source.CURVES else ""
        raise ValueError(
            f"The {wanted.name} would be {wanted.source.value}, but there are none{note}"
        )
    return found


def sample_frames(
    context: Any, frames: range, shapes: list[Shape], rows: list[Any]
) -> list[list[Any]]:
    """Gives each shape its samples, and returns each row's values."""
    values: list[list[Any]] = [[] for _ in rows]
    for frame in frames:
        context.scene.frame_set(frame)
        for shape in shapes:
            shape.add_sample(context.evaluated_depsgraph_get(), frame)
        for row, samples in zip(rows, values, strict=True):
            samples.append(row.value())
    return values


def stages_of(
    technique: Technique, frames: range, rows: list[Any], values: list[list[Any]]
) -> list[dict[str, Any]]:
    params: dict[str, dict[str, Any]] = {kind: {} for kind in technique.stages}
    for row, samples in zip(rows, values, strict=True):
        is_keyable = row.field != "json" and json.loads(row.described)["keyable"]
        params[row.stage][row.key] = over_time(frames, samples) if is_keyable else samples[0]
    return [{"kind": kind, "params": params[kind]} for kind in technique.stages]


def job_from_scene(context: Any) -> dict[str, Any]:
    scene = context.scene
    technique = TECHNIQUES[scene.ropewalk.technique]
    frames = range(scene.frame_start, scene.frame_end + 1)
    rows = [row for kind in technique.stages for row in scene.ropewalk.rows_of(kind) if row.is_set]
    selected = [one for one in context.selected_objects if one.type in ("MESH", "CURVE")]
    current = scene.frame_current
    try:
        scene.frame_set(frames[0])
        shapes = [
            Shape.of(one, context.evaluated_depsgraph_get())
            for one in sorted(selected, key=lambda one: one.name)
        ]
        chosen = {
            one.name: shapes_for(one, shapes, context.active_object) for one in technique.inputs
        }
        values = sample_frames(
            context, frames, [s for found in chosen.values() for s in found], rows
        )
    finally:
        scene.frame_set(current)
    return {
        "label": f"{technique.label}, from Blender",
        "inputs": {name: join(found, frames) for name, found in chosen.items() if found},
        "stages": stages_of(technique, frames, rows, values),
        "outputs": list(technique.outputs),
        "frames": {"start": frames[0], "end": frames[-1]},
        "fps": scene.render.fps / scene.render.fps_base,
        "up": "z",
        "meters_per_unit": float(f"{scene.unit_settings.scale_length:.7g}"),
        "seed": scene.ropewalk.seed,
    }
