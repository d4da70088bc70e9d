// Each geometry of a result as three.js objects, with a function that poses them at a frame.

const COLOURS = { silk: 0xf0f2f7, cloth: 0xf0dcd8, iron: 0xa9afba, rope: 0xd0b07c, wood: 0x96704a };
const PLAIN_COLOUR = 0x707788;

// Calls visit(indices, out) for each curve or face, and returns all that it pushed on `out`.
async function expand(result, name, kind, visit) {
  const counts = await result.read(`${name}/${kind}_counts`);
  const indices = await result.read(`${name}/${kind}_indices`);
  const out = [];
  let start = 0;
  for (const count of counts ?? []) {
    visit(indices.subarray(start, (start += count)), out);
  }
  return new THREE.BufferAttribute(Uint32Array.from(out), 1);
}

function triangles(result, name) {
  return expand(result, name, "face", (face, out) => {
    for (let i = 2; i < face.length; i++) out.push(face[0], face[i - 1], face[i]);
  });
}

function segments(result, name) {
  return expand(result, name, "curve", (curve, out) => {
    for (let i = 1; i < curve.length; i++) out.push(curve[i - 1], curve[i]);
  });
}

function geometryOf(position, index) {
  const geometry = new THREE.BufferGeometry();
  geometry.setAttribute("position", position);
  geometry.setIndex(index);
  return geometry;
}

function colourOf(result, name) {
  return COLOURS[result.about.geometry[name].material] ?? PLAIN_COLOUR;
}

function surfaceMaterial(result, name) {
  const material = result.about.geometry[name].material;
  // A garment would hide the layers that line it.
  const hasLayers = (one) => `${one}/face_data/layer` in result.tensors;
  const isLined =
    material === "cloth" && !hasLayers(name) && Object.keys(result.about.geometry).some(hasLayers);
  return new THREE.MeshPhongMaterial({
    ...(isLined && { transparent: true, opacity: 0.2, depthWrite: false }),
    color: colourOf(result, name),
    side: THREE.DoubleSide,
    flatShading: !material || material === "wood",
    shininess: material === "iron" ? 80 : 8,
  });
}

// The more threads there are, the fainter each is drawn, so that a web reads as sheets.
function lineMaterial(result, name, segmentCount) {
  const isSilk = result.about.geometry[name].material === "silk";
  const opacity = isSilk ? Math.min(Math.max(60 / Math.sqrt(segmentCount), 0.04), 1) : 1;
  const color = result.about.geometry[name].material ? colourOf(result, name) : 0xc8cedb;
  return new THREE.LineBasicMaterial({ color, opacity, transparent: true, depthWrite: false });
}

// A broken segment stays in its curve, so it is drawn with no length.
function collapseTorn(lines, whole, torn) {
  for (let i = 0; i < whole.length; i += 2) {
    lines.array[i + 1] = torn[whole[i]] && torn[whole[i + 1]] ? whole[i] : whole[i + 1];
  }
  lines.needsUpdate = true;
}

async function plainShape(result, name) {
  const position = new THREE.BufferAttribute((await result.read(`${name}/points`)).slice(), 3);
  const indexed = (index) => geometryOf(position, index);
  const faces = await triangles(result, name);
  const lines = await segments(result, name);
  const surface = faces.count ? indexed(faces) : null;
  const parts = [];
  if (surface) parts.push(new THREE.Mesh(surface, surfaceMaterial(result, name)));
  if (lines.count) {
    parts.push(new THREE.LineSegments(indexed(lines), lineMaterial(result, name, lines.count / 2)));
  }
  if (!parts.length) {
    const dots = new THREE.PointsMaterial({ color: 0xe2b36b, size: 6, sizeAttenuation: false });
    parts.push(new THREE.Points(indexed(null), dots));
  }
  const whole = `${name}/point_data/torn` in result.tensors && lines.array.slice();
  const load = async (frameIndex) => {
    const points = await result.read(`${name}/points`, frameIndex);
    const torn = await result.read(`${name}/point_data/torn`, frameIndex);
    return () => {
      if (torn) collapseTorn(lines, whole, torn);
      position.set(points).needsUpdate = true;
      surface?.computeVertexNormals();
    };
  };
  return { parts, load };
}

async function instancedMesh(result, prototype, count) {
  const points = new THREE.BufferAttribute(await result.read(`${prototype}/points`), 3);
  const geometry = geometryOf(points, await triangles(result, prototype));
  geometry.computeVertexNormals();
  return new THREE.InstancedMesh(geometry, surfaceMaterial(result, prototype), count);
}

function placeInstances(meshes, [points, orient, visible, scale, prototype]) {
  const count = points.length / 3;
  const [place, turn, size] = [new THREE.Vector3(), new THREE.Quaternion(), new THREE.Vector3()];
  const matrix = new THREE.Matrix4();
  for (const mesh of meshes) mesh.count = 0;
  for (let i = 0; i < count; i++) {
    const mesh = meshes[prototype?.[i] ?? 0];
    if (!mesh || visible?.[i] === 0) continue;
    if (orient) turn.fromArray(orient, 4 * i);
    if (scale?.length === 3 * count) size.fromArray(scale, 3 * i);
    else size.setScalar(scale?.[i] ?? 1);
    mesh.setMatrixAt(mesh.count++, matrix.compose(place.fromArray(points, 3 * i), turn, size));
  }
  for (const mesh of meshes) mesh.instanceMatrix.needsUpdate = true;
}

async function instancedShape(result, name, prototypes) {
  const count = (await result.read(`${name}/points`)).length / 3;
  const parts = await Promise.all(prototypes.map((one) => instancedMesh(result, one, count)));
  const attributes = ["orient", "visible", "scale", "prototype"].map((one) => `point_data/${one}`);
  const load = async (frameIndex) => {
    const reads = ["points", ...attributes].map((path) => result.read(`${name}/${path}`, frameIndex));
    const arrays = await Promise.all(reads);
    return () => placeInstances(parts, arrays);
  };
  return { parts, load };
}

// [{name, parts, load}]. load(frameIndex) fetches, and returns a function that shows what it got.
export function shapesOf(result) {
  const all = Object.entries(result.about.geometry);
  const prototypes = new Set(all.flatMap(([, about]) => about.instance_of ?? []));
  const shapes = all
    .filter(([name]) => !prototypes.has(name))
    .map(async ([name, { instance_of: models }]) => {
      const hasModels = models?.every((model) => Object.hasOwn(result.about.geometry, model));
      const shape = hasModels ? instancedShape(result, name, models) : plainShape(result, name);
      return { name, ...(await shape) };
    });
  return Promise.all(shapes);
}
