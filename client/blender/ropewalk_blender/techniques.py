"""What each technique runs, and what it makes of the selection."""

from dataclasses import dataclass
from enum import Enum


class Source(Enum):
    CURVES = "the selected curves"
    MESHES = "the selected meshes"
    ACTIVE_MESH = "the active mesh"
    OTHER_MESHES = "the other selected meshes"


@dataclass(frozen=True)
class Input:
    name: str
    source: Source
    optional: bool = False


@dataclass(frozen=True)
class Technique:
    label: str
    hint: str
    stages: tuple[str, ...]
    inputs: tuple[Input, ...]
    outputs: tuple[str, ...]


WEB = ("web.base", "web.settle", "web.knit", "web.animate")
PROP = Input("collider", Source.MESHES, optional=True)
LINK = Input("link", Source.MESHES, optional=True)

TECHNIQUES = {
    "COBWEB": Technique(
        "Cobweb on a prop",
        "Select the prop's meshes",
        ("web.grow", *WEB),
        (Input("collider", Source.MESHES),),
        ("curves",),
    ),
    "COBWEB_CURVES": Technique(
        "Cobweb from curves",
        "Select rough curves, and the prop that they touch",
        WEB,
        (Input("curves", Source.CURVES), PROP),
        ("curves",),
    ),
    "PETTICOAT": Technique(
        "Petticoat",
        "Select the body, then the skirt",
        ("petticoat.pack", "petticoat.layers"),
        (Input("garment", Source.ACTIVE_MESH), Input("body", Source.OTHER_MESHES)),
        ("layers",),
    ),
    "CORD": Technique(
        "Cord",
        "Select guide curves, and the meshes to wrap",
        ("cord.wrap",),
        (Input("guide", Source.CURVES), PROP),
        ("curves",),
    ),
    "CHAIN": Technique(
        "Chain through waypoints",
        "Select poly curves, and a link mesh if you have one",
        ("chain.curve", "chain.links"),
        (Input("waypoints", Source.CURVES), LINK),
        ("links", "link"),
    ),
    "CHAIN_CURVES": Technique(
        "Chain along curves",
        "Select curves, and a link mesh if you have one",
        ("chain.links",),
        (Input("curves", Source.CURVES), LINK),
        ("links", "link"),
    ),
    "BRIDGE": Technique(
        "Rope bridge",
        "Set start and end; select a plank mesh if you have one",
        ("bridge.rig", "bridge.waves", "bridge.secondary"),
        (Input("plank", Source.MESHES, optional=True),),
        ("ropes", "planks", "plank"),
    ),
}
