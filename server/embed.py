"""Writes a C table of files: embed.py OUTPUT TABLE [FILE...]"""

import json
import sys
from pathlib import Path


def main(output: str, table: str, *names: str) -> None:
    lines = ['#include "routes/embedded.h"']
    rows = []
    for number, path in enumerate(map(Path, names)):
        data = path.read_bytes()
        # A string compiles many times faster than a list of numbers.
        escaped = "".join(f"\\{byte:o}" for byte in data)
        lines.append(f'static const unsigned char file_{number}[] = "{escaped}";')
        rows.append(f"    {{{json.dumps(path.name)}, file_{number}, {len(data)}}},")
    lines += [f"const EmbeddedFile {table}[] = {{", *rows, "    {0},", "};", ""]
    Path(output).write_text("\n".join(lines))


if __name__ == "__main__":
    main(*sys.argv[1:])
