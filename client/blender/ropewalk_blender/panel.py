from typing import Any

import bpy

from .techniques import TECHNIQUES


def draw_row(layout: Any, row: Any) -> None:
    line = layout.row(align=True)
    line.prop(row, "is_set", text="")
    halves = line.split(factor=0.45, align=True)
    label = halves.operator("ropewalk.explain", text=row.key.replace("_", " "), emboss=False)
    label.described = row.described
    value = halves.row(align=True)
    value.active = row.is_set
    value.prop(row, row.field, text="")


class Panel(bpy.types.Panel):
    bl_idname = "VIEW3D_PT_ropewalk"
    bl_label = "Ropewalk"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Ropewalk"

    def draw(self, context: Any) -> None:
        chosen = context.scene.ropewalk
        technique = TECHNIQUES[chosen.technique]
        self.layout.prop(chosen, "technique", text="")
        self.layout.label(text=technique.hint)
        self.layout.prop(chosen, "seed")
        self.layout.operator("ropewalk.run", text=chosen.status or "Run", icon="PLAY")
        self.layout.operator("ropewalk.connect", icon="FILE_REFRESH")
        for kind in technique.stages:
            if rows := chosen.rows_of(kind):
                box = self.layout.box().column(align=True)
                box.label(text=kind)
                for row in rows:
                    draw_row(box, row)
