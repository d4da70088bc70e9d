"""Jobs for the tests of the service, which care how long a job takes rather than what it makes."""


def tiny(seed=0, **more):
    points = [[0, 0, 0], [1, 0.5, 0], [seed, 0, 1]]
    return {"inputs": {"line": {"points": points, "curves": [[0, 1, 2]]}}, "stages": [], **more}


def large(seed=0, count=20000, **more):
    """Its result is too large to be kept in the database, so it is a file."""
    points = [[i, seed, i % 7] for i in range(count)]
    return {"inputs": {"cloud": {"points": points}}, "stages": [], **more}


def after(job_id, name="line", **more):
    return {"inputs": {name: {"job": job_id, "geometry": name}}, "stages": [], **more}
