"""The add-on's properties. Parameters are rows made from what the service describes."""

import json
from typing import Any

import bpy
from bpy import props

from .ropewalk import Client
from .techniques import TECHNIQUES

# A described type's property. Lists and records are typed as JSON.
FIELDS = {
    "flag": "flag",
    "integer": "integer",
    "number": "number",
    "choice": "choice",
    "text": "text",
}


def declare(kind: type, **properties: Any) -> None:
    """Blender reads properties from annotations, which are values here rather than types."""
    kind.__annotations__ = properties


def choice_names(row: Any, _context: Any, _typed: str) -> list[str]:
    return list(json.loads(row.described).get("choices", []))


def mark_changed(row: Any, _context: Any) -> None:
    row.is_set = True


class ParameterRow(bpy.types.PropertyGroup):
    """One parameter. It is sent only if `is_set`, so that the service chooses the rest."""

    is_set: bool

    def describe(self, stage: str, param: dict[str, Any]) -> None:
        is_triple = param["type"] == "vector" and param["width"] == 3
        self.stage, self.key, self.described = stage, param["name"], json.dumps(param)
        self.field = "vector" if is_triple else FIELDS.get(param["type"], "json")
        if "default" in param and not self.is_set:
            default = param["default"]
            setattr(self, self.field, json.dumps(default) if self.field == "json" else default)
            self.is_set = False

    def value(self) -> Any:
        value = getattr(self, self.field)
        if self.field == "json":
            try:
                return json.loads(value)
            except json.JSONDecodeError as error:
                raise ValueError(f"{self.stage} {self.key} is not JSON: {error}") from None
        # Blender keeps single precision, in which 0.2 is just past a limit of 0.2.
        if self.field == "vector":
            return [float(f"{number:.7g}") for number in value]
        return float(f"{value:.7g}") if self.field == "number" else value


declare(
    ParameterRow,
    stage=props.StringProperty(),
    key=props.StringProperty(),
    described=props.StringProperty(),
    field=props.StringProperty(),
    is_set=props.BoolProperty(
        name="Set", description="Send this value instead of the default", options=set()
    ),
    flag=props.BoolProperty(update=mark_changed),
    integer=props.IntProperty(update=mark_changed),
    number=props.FloatProperty(update=mark_changed, precision=4),
    vector=props.FloatVectorProperty(update=mark_changed, precision=3),
    choice=props.StringProperty(update=mark_changed, search=choice_names),
    text=props.StringProperty(update=mark_changed),
    json=props.StringProperty(update=mark_changed, description="JSON, as in a job file"),
)


class SceneSettings(bpy.types.PropertyGroup):
    def rows_of(self, stage: str) -> list[Any]:
        return [row for row in self.parameters if row.stage == stage]

    def describe(self, stages: dict[str, dict[str, Any]]) -> None:
        """Rows are only ever added, since keyframes find them by position."""
        wanted = {kind for technique in TECHNIQUES.values() for kind in technique.stages}
        for kind in sorted(wanted & stages.keys()):
            for param in stages[kind]["params"]:
                name = f"{kind} {param['name']}"
                row = self.parameters.get(name) or self.parameters.add()
                row.name = name
                row.describe(kind, param)


declare(
    SceneSettings,
    technique=props.EnumProperty(
        name="Technique", items=[(key, one.label, one.hint) for key, one in TECHNIQUES.items()]
    ),
    seed=props.IntProperty(name="Seed"),
    parameters=props.CollectionProperty(type=ParameterRow),
    status=props.StringProperty(),
)


class Preferences(bpy.types.AddonPreferences):
    """Kept out of the .blend file, which may be shared."""

    bl_idname = __package__

    def draw(self, _context: Any) -> None:
        self.layout.prop(self, "url")
        self.layout.prop(self, "token")


declare(
    Preferences,
    url=props.StringProperty(name="Service", description="If empty, ROPEWALK_URL or this machine"),
    token=props.StringProperty(
        name="Token", description="If empty, ROPEWALK_TOKEN", subtype="PASSWORD"
    ),
)


def connect(context: Any) -> Client:
    preferences = context.preferences.addons[__package__].preferences
    return Client(preferences.url or None, preferences.token or None, retry=10)


CLASSES = (ParameterRow, SceneSettings, Preferences)
