"""Runs clang-tidy once on each C file of a build folder, and on the kernels' native loops."""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def commands_to_check(build: Path, only: list[Path]) -> dict[Path, dict[str, str]]:
    """One command for each file: kernels are compiled once for each instruction set."""
    commands: dict[Path, dict[str, str]] = {}
    for command in json.loads((build / "compile_commands.json").read_text()):
        path = (build / command["file"]).resolve()
        is_ours = path.name.endswith("_native.c") if build in path.parents else path.suffix == ".c"
        if is_ours and (not only or any(path.is_relative_to(part) for part in only)):
            commands.setdefault(path, command)
    return commands


def main() -> int:
    build, *only = (Path(argument).resolve() for argument in sys.argv[1:])
    commands = commands_to_check(build, only)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        Path(folder, "compile_commands.json").write_text(json.dumps(list(commands.values())))

        def passes(path: Path) -> bool:
            tidy = ["clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", "-p", folder]
            done = subprocess.run([*tidy, path], capture_output=True, text=True, check=False)
            if done.returncode:
                print(done.stdout or done.stderr, flush=True)
            return done.returncode == 0

        failed = list(pool.map(passes, commands)).count(False)
    print(f"{len(commands)} files checked, {failed} with findings")
    return 1 if failed or not commands else 0


if __name__ == "__main__":
    sys.exit(main())
