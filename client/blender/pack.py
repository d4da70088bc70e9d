"""Writes the add-on, with the Python client inside it, as a zip that Blender installs."""

import sys
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ADD_ON = HERE / "ropewalk_blender"


def main(output: str) -> None:
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in sorted([*ADD_ON.glob("*.py"), *(ADD_ON / "ropewalk").glob("*.py")]):
            archive.write(path, path.relative_to(HERE))


if __name__ == "__main__":
    main(sys.argv[1])
