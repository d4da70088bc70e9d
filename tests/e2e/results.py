"""A JSON result as numpy arrays, for comparing other formats with."""

import numpy as np

DOMAINS = ("point_data", "curve_data", "face_data", "corner_data")


def at(value, key):
    """One sample of an array that may be keyed."""
    return np.array(value["values"][key] if isinstance(value, dict) else value, dtype=np.float64)


def flat(lists):
    return [index for indices in lists for index in indices]


def rotate(quaternions, vectors):
    axis, w = quaternions[..., :3], quaternions[..., 3:]
    return vectors + 2 * np.cross(axis, np.cross(axis, vectors) + w * vectors)


def drawn(result):
    """The geometries that are not only the shapes of others."""
    shapes = flat(geometry.get("instance_of", []) for geometry in result["geometry"].values())
    return {name: geometry for name, geometry in result["geometry"].items() if name not in shapes}


def point_data(geometry, name, key, otherwise):
    count = len(at(geometry["points"], key))
    if name not in geometry.get("point_data", {}):
        return np.tile(np.array(otherwise, dtype=np.float64), (count, 1))
    return at(geometry["point_data"][name], key).reshape(count, -1)


def parts(result, name, key, shrink_hidden=True):
    """(shape, placed points) for a geometry, or for each of its instances."""
    geometry = result["geometry"][name]
    points = at(geometry["points"], key).reshape(-1, 3)
    if "instance_of" not in geometry:
        return [(geometry, points)]
    shapes = [result["geometry"][shape] for shape in geometry["instance_of"]]
    shape_points = [at(shape["points"], key) for shape in shapes]
    chosen = point_data(geometry, "prototype", 0, [0]).astype(int)[:, 0]
    orient = point_data(geometry, "orient", key, [0, 0, 0, 1])
    scale = point_data(geometry, "scale", key, [1])
    if shrink_hidden:
        scale = scale * (point_data(geometry, "visible", key, [1]) != 0)
    return [
        (shapes[shape], points[i] + rotate(orient[i], shape_points[shape] * scale[i]))
        for i, shape in enumerate(chosen)
    ]


def spelled_out(result, name, key):
    """The points, faces and edges of a geometry with its instances made real."""
    placed, faces, edges, first = [], [], [], 0
    for shape, points in parts(result, name, key):
        faces += [[first + index for index in face] for face in shape.get("faces", [])]
        for curve in shape.get("curves", []):
            edges += [(first + curve[i - 1], first + curve[i]) for i in range(1, len(curve))]
        placed.append(points)
        first += len(points)
    return np.concatenate(placed), faces, edges


def in_gltf_space(result, points):
    scaled = points * result["meters_per_unit"]
    return scaled[:, [0, 2, 1]] * [1, 1, -1] if result["up"] == "z" else scaled


def assert_close(found, expected):
    """To single precision, at the size of the whole."""
    size = max(np.abs(expected).max(initial=0), 1e-3)
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-5 * size)


def assert_triangles_split(triangles, points, faces):
    """Each face, in turn, became triangles on its own corners."""
    longest = max(map(len, faces))
    padded = [face + face[:1] * (longest - len(face)) for face in faces]
    corners = points[np.repeat(padded, [len(face) - 2 for face in faces], axis=0)]
    assert len(triangles) == len(corners)
    distances = np.linalg.norm(triangles[:, :, None] - corners[:, None], axis=-1)
    assert distances.min(axis=-1).max() <= 1e-5 * max(np.abs(points).max(), 1e-3)
