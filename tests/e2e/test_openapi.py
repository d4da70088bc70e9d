"""The daemon against its own descriptions, as read by other people's programs."""

import json
import subprocess
import sys
from pathlib import Path

from jobs import tiny, windy
from prometheus_client.parser import text_string_to_metric_families
from service import LONG

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance"


def test_schemathesis_finds_no_5xx_or_mismatch(start_daemon, tmp_path):
    (tmp_path / "vendors").mkdir()
    daemon = start_daemon(
        env={"OCL_ICD_VENDORS": str(tmp_path / "vendors")}, max_job_bytes="64M", max_job_seconds=1
    )
    job = daemon.wait(daemon.submit(windy()))["id"]
    (tmp_path / "schemathesis.toml").write_text(
        f'[[operations]]\ninclude-operation-id = ["getResult", "getJob", "cancelJob"]\n'
        f'parameters = {{ id = "{job}" }}\n'
        '[[operations]]\ninclude-operation-id = "getExample"\nparameters = { id = "orb" }\n'
    )
    command = [Path(sys.executable).with_name("schemathesis"), "run"]
    command += [daemon.url + "/v1/openapi.json", "--no-color", "--generation-deterministic"]
    command += ["--checks", CHECKS + ",response_schema_conformance,unsupported_method"]
    command += ["--max-examples", "200" if LONG else "5"]
    command += ["--phases", "coverage,fuzzing,stateful" if LONG else "fuzzing"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    print(done.stdout[-6000:])
    assert done.returncode == 0, done.stderr
    assert "Unresolvable" not in done.stdout and not daemon.events("worker_lost")


def test_prometheus_reads_the_metrics(start_daemon):
    daemon = start_daemon()
    daemon.run(tiny())
    daemon.run(tiny())
    daemon.get("/v1/jobs/absent")
    samples = {
        (sample.name.removeprefix("ropewalk_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(daemon.get("/metrics").body.decode())
        for sample in family.samples
    }
    assert samples["jobs_submitted_total",] == samples["responses_total", "200"] == 2
    assert samples["jobs_computed_total",] == samples["jobs_reused_total",] == 1
    assert samples["responses_total", "404"] == samples["attempt_seconds_bucket", "+Inf"] == 1


def test_each_event_is_one_line_of_json(start_daemon):
    daemon = start_daemon(log_level="debug")
    job = daemon.wait(daemon.submit(tiny()))["id"]
    daemon.get('/v1/jobs/%0a%e2%80%a8{"event":"forged"}').problem(404)
    daemon.stop()
    lines = [json.loads(line) for line in daemon.log_path.read_bytes().splitlines()]
    story = [line["event"] for line in lines if line.get("job") == job]
    assert story == ["job_submitted", "job_started", "job_succeeded"]
    assert (lines[0]["event"], lines[-1]["event"]) == ("started", "stopped")
    assert not daemon.events("forged")
