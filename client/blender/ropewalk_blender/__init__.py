"""Sends the selected curves and meshes to a Ropewalk service, and brings the result back."""

import bpy

from . import operators, panel, settings

bl_info = {
    "name": "Ropewalk",
    "description": "Cobwebs, petticoats, cords, rope bridges and chains from a Ropewalk service",
    "version": (1, 0, 0),
    "blender": (3, 4, 0),
    "location": "3D Viewport > Sidebar > Ropewalk",
    "category": "Physics",
}

CLASSES = (*settings.CLASSES, *operators.CLASSES, panel.Panel)


def register() -> None:
    for kind in CLASSES:
        bpy.utils.register_class(kind)
    bpy.types.Scene.ropewalk = bpy.props.PointerProperty(type=settings.SceneSettings)


def unregister() -> None:
    del bpy.types.Scene.ropewalk
    for kind in reversed(CLASSES):
        bpy.utils.unregister_class(kind)
