"""Runs inside Blender: installs the add-on, uses each technique, and prints what it finds."""

import json
import math
import sys

import bpy
import numpy as np

FRAMES = 6


def new_scene(technique):
    for thing in list(bpy.data.objects):
        bpy.data.objects.remove(thing)
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = 1, FRAMES
    scene.ropewalk.technique = technique
    for row in scene.ropewalk.parameters:
        row.is_set = False
    return scene.ropewalk.parameters


def add_curve(points):
    curve = bpy.data.curves.new("curve", "CURVE")
    curve.dimensions = "3D"
    spline = curve.splines.new("POLY")
    spline.points.add(len(points) - 1)
    spline.points.foreach_set("co", [number for point in points for number in (*point, 1)])
    thing = bpy.data.objects.new("curve", curve)
    bpy.context.scene.collection.objects.link(thing)
    return thing


def move(thing, offset):
    thing.keyframe_insert("location", frame=1)
    thing.location = np.add(thing.location, offset)
    thing.keyframe_insert("location", frame=FRAMES)


def centres(collection, frame):
    """Where Blender itself puts the result: each link's origin, or each point."""
    bpy.context.scene.frame_set(frame)
    things = sorted(collection.objects, key=lambda thing: thing.name)
    if instances := [thing for thing in things if thing.rotation_mode == "QUATERNION"]:
        return [
            [*thing.matrix_world.translation, *thing.matrix_world.col[0][:3]] for thing in instances
        ]
    if things[0].type == "CURVE":
        things[0].data.bevel_depth = 0
    mesh = things[0].evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh()
    return [list(vertex.co) for vertex in mesh.vertices]


def run():
    bpy.ops.object.select_all(action="SELECT")
    assert bpy.ops.ropewalk.run() == {"FINISHED"}
    collection = bpy.context.scene.collection.children[-1]
    return {
        "objects": len(collection.objects),
        "first": centres(collection, 1),
        "last": centres(collection, FRAMES),
    }


def chain():
    rows = new_scene("CHAIN")
    move(add_curve([(0, 0, 1), (0.5, 0, 0.7), (1, 0.3, 1)]), (0, 0, 1))
    rows["chain.links inner_length"].number = 0.06
    rows["chain.links wire"].number = 0.015
    twist = rows["chain.links end_twist"]
    for frame, degrees in ((1, 0), (FRAMES, 40)):
        twist.number = degrees
        twist.keyframe_insert("number", frame=frame)
    return run()


def cobweb():
    rows = new_scene("COBWEB")
    for location, scale in (((0, 0, 0), (1, 0.1, 0.1)), ((-0.9, 0, -1), (0.1, 0.1, 1))):
        bpy.ops.mesh.primitive_cube_add(location=location, scale=scale)
    rows["web.knit count"].integer = 300
    rows["web.animate wind"].vector = (0, 3, 0)
    return run()


def petticoat():
    new_scene("PETTICOAT")
    bpy.ops.mesh.primitive_cylinder_add(radius=0.1, depth=1.2)
    bpy.ops.mesh.primitive_cone_add(radius1=0.6, radius2=0.25, depth=0.8, end_fill_type="NOTHING")
    move(bpy.context.active_object, (0.05, 0, 0))
    return run()


def cord():
    new_scene("CORD")
    bpy.ops.mesh.primitive_cylinder_add(radius=0.3, depth=3)
    turns = np.linspace(0, 3 * math.pi, 30)
    move(add_curve([(math.cos(t), math.sin(t), t / 10) for t in turns]), (0, 0, -0.5))
    return run()


def bridge():
    rows = new_scene("BRIDGE")
    rows["bridge.rig planks"].integer = 12
    rows["bridge.waves impulses"].json = '[{"at": 0.5, "frame": 1}]'
    return run()


def refusal():
    new_scene("PETTICOAT")
    try:
        bpy.ops.ropewalk.run()
    except RuntimeError as error:
        return str(error)
    return None


add_on, url, report_path = sys.argv[sys.argv.index("--") + 1 :]
bpy.ops.preferences.addon_install(filepath=add_on)
bpy.ops.preferences.addon_enable(module="ropewalk_blender")
bpy.context.preferences.addons["ropewalk_blender"].preferences.url = url
assert bpy.ops.ropewalk.connect() == {"FINISHED"}
with open(report_path, "w") as report:
    json.dump(
        {use.__name__: use() for use in (chain, cobweb, petticoat, cord, bridge, refusal)}, report
    )
