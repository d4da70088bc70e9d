"""The buttons. A click runs the job in the background; a script's call waits for it."""

import json
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import bpy

from . import build, sample, settings
from .ropewalk import CancelledError, Client, Result, RopewalkError
from .techniques import TECHNIQUES

FAILURES = (RopewalkError, ValueError, OSError)


class Connect(bpy.types.Operator):
    """Ask the service for its parameters"""

    bl_idname = "ropewalk.connect"
    bl_label = "Load Parameters"

    def execute(self, context: Any) -> set[str]:
        try:
            context.scene.ropewalk.describe(settings.connect(context).stages())
        except FAILURES as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class Explain(bpy.types.Operator):
    """A parameter's name, whose tooltip is the service's help."""

    bl_idname = "ropewalk.explain"
    bl_label = "Help"
    bl_options = {"INTERNAL"}  # noqa: RUF012

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        param = json.loads(properties.described)
        unit = f" ({param['unit']})" if "unit" in param else ""
        default = param.get("automatic", param.get("default", "none"))
        return f"{param['help']}{unit}\nDefault: {default}"

    def execute(self, context: Any) -> set[str]:
        self.report({"INFO"}, self.description(context, self))
        return {"FINISHED"}


settings.declare(Explain, described=bpy.props.StringProperty())


class Task:
    """The part of a run that touches no Blender data, and so may use another thread."""

    def __init__(self, client: Client, job: dict[str, Any]) -> None:
        self.client, self.job = client, job
        self.progress = 0.0
        self.stop = False

    def run(self) -> Result:
        submitted = self.client.submit(self.job)

        def on_progress(fraction: float) -> None:
            self.progress = fraction
            if self.stop and fraction < 1:
                submitted.cancel()

        return submitted.wait(on_progress).result()


class Run(bpy.types.Operator):
    """Run the technique on the selection, over the scene's frames. Esc cancels"""

    bl_idname = "ropewalk.run"
    bl_label = "Run"
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.mode == "OBJECT")

    def start(self, context: Any) -> bool:
        try:
            self.task = Task(settings.connect(context), sample.job_from_scene(context))
        except FAILURES as error:
            self.report({"ERROR"}, str(error))
            return False
        self.title = TECHNIQUES[context.scene.ropewalk.technique].label
        pool = ThreadPoolExecutor(1)
        self.future: Future[Result] = pool.submit(self.task.run)
        pool.shutdown(wait=False)
        return True

    def finish(self, context: Any) -> set[str]:
        context.scene.ropewalk.status = ""
        try:
            result = self.future.result()
        except FAILURES as error:
            self.report({"INFO" if isinstance(error, CancelledError) else "ERROR"}, str(error))
            return {"CANCELLED"}
        collection = build.add_result(context.scene, self.title, result)
        collection["ropewalk_report"] = json.dumps(result.report)
        for warning in result.warnings + [
            one for stage in result.report for one in stage["warnings"]
        ]:
            self.report({"WARNING"}, warning)
        return {"FINISHED"}

    def execute(self, context: Any) -> set[str]:
        return self.finish(context) if self.start(context) else {"CANCELLED"}

    def invoke(self, context: Any, _event: Any) -> set[str]:
        if not self.start(context):
            return {"CANCELLED"}
        self.timer = context.window_manager.event_timer_add(0.2, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        self.task.stop |= event.type == "ESC"
        for area in context.screen.areas if event.type == "TIMER" else ():
            area.tag_redraw()
        if not self.future.done():
            context.scene.ropewalk.status = f"{self.task.progress:.0%} (Esc cancels)"
            return {"PASS_THROUGH"}
        context.window_manager.event_timer_remove(self.timer)
        return self.finish(context)

    def cancel(self, context: Any) -> None:
        self.task.stop = True
        context.window_manager.event_timer_remove(self.timer)


CLASSES = (Connect, Explain, Run)
