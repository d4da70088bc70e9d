"""A PostgreSQL server of the tests' own, on loopback, from Debian's package."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest


class Postgres:
    def __enter__(self):
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
        if not found[-1]:
            pytest.skip("PostgreSQL is not installed")
        self.programs = Path(found[-1]).parent
        self.folder = tempfile.mkdtemp(prefix="ropewalk-postgres-")
        # It refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"postgresql://ropewalk@127.0.0.1:{self.port}/postgres"
        self.schemas = (f"queue_{number}" for number in itertools.count())
        self.call("initdb", "-D", "data", "-U", "ropewalk", "-A", "trust", "-E", "UTF8", "-N")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def call(self, program, *arguments):
        command = [self.programs / program, *arguments]
        done = subprocess.run(
            command, cwd=self.folder, user=self.user, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def start(self):
        settings = f"-p {self.port} -h 127.0.0.1 -c unix_socket_directories="
        self.call("pg_ctl", "start", "-D", "data", "-l", "log", "-o", settings)

    def stop(self):
        """As a crash would."""
        self.call("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    def query(self, url, statement):
        return self.call("psql", "-XAtc", statement, url).strip()

    def new_store(self):
        schema = next(self.schemas)
        self.query(self.url, f"CREATE SCHEMA {schema}")
        return f"{self.url}?options=-csearch_path%3D{schema}"
