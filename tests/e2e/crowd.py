"""Clients that keep daemons busy, and check every byte that they are given."""

import hashlib
import http.client
import itertools
import random
import threading
import time
from collections import Counter

from jobs import large, tiny, windy

KINDS = [tiny, lambda seed: large(seed, count=6000), windy]
VARIANTS = 12

# What a client sees of a daemon that dies or is paused.
INTERRUPTIONS = (OSError, http.client.HTTPException)


def job_number(number):
    """Distinct work for each number, with the result of its variant, thanks to an unused input."""
    job = KINDS[number % len(KINDS)](number % VARIANTS)
    inputs = job.get("inputs", {})
    unused = {"unused": {"points": [[number, 0, 0]]}}
    return {**job, "inputs": {**inputs, **unused}, "outputs": list(inputs) or ["curves"]}


def digest(response):
    return hashlib.sha256(response.body).digest()


def right_answers(daemon):
    """From a daemon that nothing disturbs."""
    return {
        (number, form): digest(daemon.run(job_number(number), format=form))
        for number in range(VARIANTS)
        for form in ["safetensors", "json"]
    }


class Crowd:
    """Each client submits, long-polls and downloads until the block ends. `pick` gives the daemon
    for each request."""

    def __init__(self, clients, pick, answers, tolerates=(), wait=1):
        self.pick, self.answers, self.tolerates, self.wait = pick, answers, tolerates, wait
        self.acknowledged = {}
        self.assets = {}
        self.statuses = Counter()
        self.failures = []
        self.numbers = itertools.count(VARIANTS)
        self.started, self.stopping = threading.Event(), threading.Event()
        self.threads = [threading.Thread(target=self.work, args=[i]) for i in range(clients)]

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        self.started.set()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        for thread in self.threads:
            thread.join()
        assert not self.failures, self.failures[:3]

    def ask(self, method, path, body=None, **more):
        """Tries again after an interruption, as a real client does. None once the block ends."""
        while not self.stopping.is_set():
            try:
                response = self.pick().request(method, path, body, **more)
                self.statuses[response.status] += 1
                if response.status not in self.tolerates:
                    return response
            except INTERRUPTIONS:
                if not self.tolerates:
                    raise
            time.sleep(0.02)
        return None

    def work(self, seed):
        chance = random.Random(seed)
        self.started.wait()
        try:
            while not self.stopping.is_set():
                self.one_job(chance)
                if chance.random() < 0.2:
                    self.one_asset(chance.randbytes(chance.choice([100, 100000, 600000])))
                    self.ask("GET", chance.choice(["/v1/jobs?limit=5", "/metrics"]))
        except Exception as failure:
            self.failures.append(failure)

    def one_job(self, chance):
        # Some jobs repeat recent ones, so that sharing results is under strain too.
        number = next(self.numbers) - chance.choice([0, 0, 0, 1, 3])
        key = {"Idempotency-Key": str(chance.random())}
        if not (response := self.ask("POST", "/v1/jobs", job_number(number), headers=key)):
            return
        job = response.expect(202).json()["id"]
        self.acknowledged[job] = number
        while response and response.json()["state"] in ("queued", "running"):
            response = self.ask("GET", f"/v1/jobs/{job}", wait=self.wait)
            assert not response or response.expect(200)
        form = chance.choice(["safetensors", "json"])
        if response := self.ask("GET", f"/v1/jobs/{job}/result", format=form):
            assert digest(response.expect(200)) == self.answers[number % VARIANTS, form]

    def one_asset(self, data):
        if response := self.ask("POST", "/v1/assets", data):
            self.assets[response.expect(201).json()["id"]] = hashlib.sha256(data).digest()

    def expect_nothing_lost(self, daemon):
        assert self.acknowledged
        for job, number in self.acknowledged.items():
            daemon.wait(job)
            stored = daemon.result(job, format="safetensors")
            assert digest(stored) == self.answers[number % VARIANTS, "safetensors"]
        for asset, expected in self.assets.items():
            assert digest(daemon.get(f"/v1/assets/{asset}").expect(200)) == expected
