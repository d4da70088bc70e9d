// The 3D view and its timeline.

import { byId, element } from "./elements.js";
import { shapesOf } from "./shapes.js";

export class Viewer {
  constructor(onTrouble) {
    this.renderer = new THREE.WebGLRenderer({ canvas: byId("canvas"), antialias: true });
    this.renderer.setClearColor(0x1b1d24);
    this.renderer.setPixelRatio(devicePixelRatio);
    this.camera = new THREE.PerspectiveCamera(35);
    this.controls = new THREE.OrbitControls(this.camera, byId("canvas"));
    this.controls.addEventListener("change", () => this.draw());
    this.stage = new THREE.Group();
    const headlight = new THREE.DirectionalLight(0xffffff, 0.7);
    headlight.position.set(0.4, 0.6, 1);
    this.camera.add(headlight, headlight.target);
    this.scene = new THREE.Scene();
    this.scene.add(this.stage, this.camera, new THREE.HemisphereLight(0xffffff, 0x404050, 0.5));
    new ResizeObserver(() => this.resize()).observe(byId("view"));
    byId("slider").oninput = () => this.seek().catch(onTrouble);
    byId("play").onclick = () => this.play(!this.playing).catch(onTrouble);
  }

  resize() {
    const { clientWidth: width, clientHeight: height } = byId("view");
    this.renderer.setSize(width, height, false);
    this.camera.aspect = width / height;
    this.camera.updateProjectionMatrix();
    this.draw();
  }

  draw() {
    this.renderer.render(this.scene, this.camera);
  }

  clear() {
    this.result = null;
    this.shapes = [];
    this.play(false);
    for (const part of [...this.stage.children]) {
      this.stage.remove(part);
      part.geometry.dispose();
      part.material.dispose();
    }
    byId("timeline").hidden = true;
    this.draw();
  }

  async show(result) {
    this.clear();
    this.result = result;
    const shapes = await shapesOf(result);
    const bounds = await boundsOf(result, shapes);
    if (this.result !== result) return;
    this.shapes = shapes;
    for (const part of shapes.flatMap((shape) => shape.parts)) {
      part.frustumCulled = false;
      this.stage.add(part);
    }
    this.stage.rotation.x = result.about.up === "z" ? -Math.PI / 2 : 0;
    this.stage.updateMatrix();
    this.frame(bounds.applyMatrix4(this.stage.matrix));
    Object.assign(byId("slider"), { max: result.about.frames.length - 1, value: 0 });
    byId("layers").replaceChildren(...shapes.map((shape) => this.switchFor(shape)));
    byId("timeline").hidden = false;
    await this.seek();
  }

  switchFor({ name, parts }) {
    const onchange = ({ target }) => {
      for (const part of parts) part.visible = target.checked;
      this.draw();
    };
    const box = element("input", { type: "checkbox", checked: true, onchange });
    return element("label", {}, box, ` ${name}`);
  }

  frame(bounds) {
    const size = bounds.getSize(new THREE.Vector3()).length() || 1;
    bounds.getCenter(this.controls.target);
    this.camera.position.set(0.45, 0.3, 1).setLength(1.5 * size).add(this.controls.target);
    Object.assign(this.camera, { near: size / 200, far: size * 50 });
    this.camera.updateProjectionMatrix();
    this.controls.update();
  }

  // One frame loads at a time; a drag then lands on wherever the slider is by now.
  async seek() {
    if (this.loading) return;
    this.loading = true;
    try {
      let shown, shapes;
      while (this.shapes.length && (shown !== byId("slider").value || shapes !== this.shapes)) {
        [shown, shapes] = [byId("slider").value, this.shapes];
        const { frames } = this.result.about;
        const poses = await Promise.all(shapes.map((shape) => shape.load(Number(shown))));
        for (const pose of poses) pose();
        this.draw();
        byId("frame").value = `Frame ${frames[shown]}`;
      }
    } finally {
      this.loading = false;
    }
  }

  async play(on) {
    const turn = (this.playing = on && {});
    byId("play").textContent = on ? "Pause" : "Play";
    while (turn && this.playing === turn) {
      const { frames, fps } = this.result.about;
      const pause = (1000 / fps) * (frames.length > 1 ? frames[1] - frames[0] : 1);
      byId("slider").value = (byId("slider").valueAsNumber + 1) % frames.length;
      await Promise.all([this.seek(), new Promise((wake) => setTimeout(wake, pause))]);
    }
  }
}

// Over the first, middle and last frames, so that a falling thing stays in view.
async function boundsOf(result, shapes) {
  const last = result.about.frames.length - 1;
  const bounds = new THREE.Box3();
  for (const { name } of shapes) {
    for (const frameIndex of [0, last >> 1, last]) {
      bounds.union(new THREE.Box3().setFromArray(await result.read(`${name}/points`, frameIndex)));
    }
  }
  return bounds;
}
