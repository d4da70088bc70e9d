"""Puts a result in the scene. Its animation is shape keys and keyframes, so it is saved with the
.blend file and needs neither the service nor this add-on to play."""

from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from .ropewalk import Geometry, Keyed, Result

Array = NDArray[Any]
INTERPOLATIONS = {"CONSTANT": 0, "LINEAR": 1}


def samples_of(value: Array | Keyed) -> Array:
    """One sample for each frame, or a single one if nothing changes."""
    if not isinstance(value, Keyed):
        return value[np.newaxis]
    return value.values[:1] if (value.values == value.values[0]).all() else value.values


def animate(owner: Any, path: str, frames: Array, samples: Array, interpolation: str = "LINEAR") -> None:
    setattr(owner, path, samples[0].tolist())
    if len(samples) == 1:
        return
    owner.keyframe_insert(path, frame=frames[0])
    curves = [curve for curve in owner.animation_data.action.fcurves if curve.data_path == path]
    for curve, values in zip(curves, samples.reshape(len(samples), -1).T, strict=True):
        curve.keyframe_points.add(len(frames) - 1)
        curve.keyframe_points.foreach_set("co", np.column_stack([frames, values]).ravel())
        curve.keyframe_points.foreach_set("interpolation", [INTERPOLATIONS[interpolation]] * len(frames))
        curve.update()


def add_shape_keys(target: Any, frames: Array, **samples: Array) -> None:
    if all(len(values) == 1 for values in samples.values()):
        return
    for i, frame in enumerate(frames):
        key = target.shape_key_add(name=f"Frame {frame:g}", from_mix=False)
        key.interpolation = "KEY_LINEAR"
        for name, values in samples.items():
            key.data.foreach_set(name, values[i % len(values)].ravel())
    keys = target.data.shape_keys
    keys.use_relative = False
    animate(keys, "eval_time", frames, np.array([key.frame for key in keys.key_blocks]))


def mesh_of(name: str, geometry: Geometry) -> Any:
    mesh = bpy.data.meshes.new(name)
    points = samples_of(geometry.points)[0]
    mesh.from_pydata(points.tolist(), [], [face.tolist() for face in geometry.faces])
    mesh.polygons.foreach_set("use_smooth", [geometry.material != "wood"] * len(mesh.polygons))
    if "uv" in geometry.corner_data:
        mesh.uv_layers.new().data.foreach_set("uv", samples_of(geometry.corner_data["uv"])[0].ravel())
    mesh.update()
    return mesh


def add_surface(name: str, geometry: Geometry, frames: Array, collection: Any) -> None:
    target = bpy.data.objects.new(name, mesh_of(name, geometry))
    collection.objects.link(target)
    add_shape_keys(target, frames, co=samples_of(geometry.points))


def point_widths(geometry: Geometry, count: int) -> Array:
    """Broken segments stay in their curves, between torn points, and must not be rendered."""
    widths = samples_of(geometry.point_data.get("width", np.zeros(count, np.float32)))
    if "width" in geometry.curve_data and "width" not in geometry.point_data:
        of_curves = samples_of(geometry.curve_data["width"])
        widths = np.zeros((len(of_curves), count), np.float32)
        widths[:, geometry.curves.indices] = of_curves.repeat(geometry.curves.counts, axis=1)
    torn = samples_of(geometry.point_data.get("torn", np.zeros(count)))
    return np.asarray(widths * (torn == 0), np.float32)


def add_curves(name: str, geometry: Geometry, frames: Array, collection: Any) -> None:
    samples = samples_of(geometry.points)
    widths = point_widths(geometry, samples.shape[1])
    widest = float(widths.max(initial=0))
    radii = widths / (widest or 1)
    curves = bpy.data.curves.new(name, "CURVE")
    curves.dimensions, curves.bevel_depth, curves.bevel_resolution = "3D", widest / 2, 1
    weighted = np.column_stack([samples[0], np.ones(samples.shape[1], np.float32)])
    order = []
    for curve in geometry.curves:
        spline = curves.splines.new("POLY")
        spline.use_cyclic_u = bool(len(curve) > 2 and curve[0] == curve[-1])
        indices = curve[:-1] if spline.use_cyclic_u else curve
        spline.points.add(len(indices) - 1)
        spline.points.foreach_set("co", weighted[indices].ravel())
        spline.points.foreach_set("radius", radii[0, indices])
        order.append(indices)
    target = bpy.data.objects.new(name, curves)
    collection.objects.link(target)
    listed = np.concatenate(order)
    add_shape_keys(target, frames, co=samples[:, listed], radius=radii[:, listed])


def unbroken(turns: Array) -> Array:
    """Blender's w, x, y, z, with signs that make blending take the short way round."""
    flips = np.where((turns[1:] * turns[:-1]).sum(axis=-1, keepdims=True) < 0, -1, 1)
    signs = np.concatenate([np.ones_like(turns[:1, :, :1]), np.cumprod(flips, axis=0)])
    return np.asarray(np.roll(turns * signs, 1, axis=-1))


def add_instances(name: str, geometry: Geometry, result: Result, collection: Any) -> None:
    meshes = [mesh_of(prototype, result[prototype]) for prototype in geometry.instance_of]
    places = samples_of(geometry.points)
    count = places.shape[1]

    def attribute(key: str, otherwise: float) -> Array:
        return samples_of(geometry.point_data.get(key, np.full(count, otherwise)))

    turns = unbroken(samples_of(geometry.point_data["orient"]))
    hidden = attribute("visible", 1) == 0
    scales = attribute("scale", 1.0)
    scales = np.broadcast_to(scales.reshape(*scales.shape[:2], -1), (*scales.shape[:2], 3))
    for i, prototype in enumerate(attribute("prototype", 0)[0]):
        target = bpy.data.objects.new(f"{name}.{i:04}", meshes[prototype])
        target.rotation_mode = "QUATERNION"
        collection.objects.link(target)
        animate(target, "location", result.frames, places[:, i])
        animate(target, "rotation_quaternion", result.frames, turns[:, i])
        animate(target, "scale", result.frames, scales[:, i])
        for path in ("hide_viewport", "hide_render"):
            animate(target, path, result.frames, hidden[:, i], "CONSTANT")


def add_result(scene: Any, title: str, result: Result) -> Any:
    collection = bpy.data.collections.new(title)
    scene.collection.children.link(collection)
    prototypes = {name for geometry in result.geometry.values() for name in geometry.instance_of}
    for name, geometry in result.geometry.items():
        if geometry.instance_of:
            add_instances(name, geometry, result, collection)
        elif len(geometry.faces) and name not in prototypes:
            add_surface(name, geometry, result.frames, collection)
        elif len(geometry.curves):
            add_curves(name, geometry, result.frames, collection)
    return collection
