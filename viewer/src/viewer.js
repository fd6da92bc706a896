// The interactive viewer: a stage, its controls, and what passes between them.
import * as THREE from "three";
import { frame, openingArea } from "./framing.js";
import { Panels } from "./panels.js";
import { Selection } from "./selection.js";
import { Stage } from "./stage.js";

const CLICK_PIXELS = 5; // a pointer that moves further is dragging
const MOST_PIXEL_RATIO = 2;
const GROWTH = 6; // arriving tiles alone bring a picture only when they are this many times those drawn, or all there

export class Viewer {
  onSelect = () => {};
  #frame = 0;
  #drawnAt = 0;
  #drawnTiles = 0;
  #due = false;
  #tasks = 0;
  #notice = "";
  #version = null;
  #disposed = false;

  constructor(host, source) {
    Object.assign(this, { host, source });
    this.panels = new Panels(host, {
      camera: (mode) => this.#switchCamera(mode),
      colour: (mode) => this.#task(() => this.stage.colourBy(mode)),
      night: (night) => (this.stage.night = night),
      object: (name, shown) => (this.stage.tiles.hidden[shown ? "delete" : "add"](name), this.#redraw()),
      search: (text) => this.#task(() => this.#search(text)),
      choose: (found) => this.#task(() => this.#goTo(found)),
      close: () => this.#task(() => this.#select(null)),
      north: () => this.#faceNorth(),
    });
    const { canvas } = this.panels;
    this.stage = new Stage(canvas, source, () => this.#redraw(), () => this.#wake());
    this.#listen(canvas);
    this.observer = new ResizeObserver(() => this.#resize());
    this.observer.observe(host);
    this.opened = this.#task(async () => {
      await this.#read();
      this.#resize();
      this.#frameCity();
    });
    this.unwatch = source.watch((version) => this.#follow(version), () => this.#tell("The server has stopped."));
  }

  /** Selects a building by its id, or nothing, and goes there. */
  show(id) {
    if (id === this.stage.selection.id) return;
    this.#task(async () => (id === null ? this.#select(null) : this.#search(id)));
  }

  dispose() {
    this.#disposed = true;
    cancelAnimationFrame(this.#frame);
    this.unwatch();
    this.observer.disconnect();
    this.stage.dispose();
  }

  /** Runs something slow, and shows its failure. */
  async #task(work) {
    this.#tasks++;
    this.#tell("");
    this.host.dataset.state = "busy";
    try {
      await work();
    } catch (error) {
      this.#tell(error.message);
    }
    this.#tasks--;
    this.#redraw();
  }

  #tell(notice) {
    this.#notice = notice;
    this.panels.showStatus(notice);
  }

  async #read() {
    await this.stage.read();
    this.#version = this.stage.city.version;
    this.panels.showCity(this.stage.city, this.stage.tiles.hidden);
  }

  #follow(version) {
    if (version === this.#version || this.#tasks) return;
    this.#version = version;
    this.#task(async () => {
      const before = this.stage.city;
      await this.#read();
      if (String(before?.origin) !== String(this.stage.city.origin) || !before.cells.length) this.#frameCity();
      const { id, cell } = this.stage.selection;
      if (id === null || this.stage.tiles.cells.get(cell.table) === cell) return;
      const [found] = await this.source.find(id);
      await this.#select(found?.id === id ? this.stage.tiles.cells.get(found.table) : null, "id", id);
    });
  }

  #listen(canvas) {
    let pressed = null;
    canvas.addEventListener("pointerdown", (event) => {
      pressed = event;
      canvas.focus({ preventScroll: true });
    });
    canvas.addEventListener("click", (event) => {
      if (!pressed || Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) > CLICK_PIXELS) return;
      const point = new THREE.Vector2((2 * event.offsetX) / canvas.clientWidth - 1, 1 - (2 * event.offsetY) / canvas.clientHeight);
      const hit = Selection.pick(point, this.stage.rig.camera, this.stage.tiles.shown);
      this.#task(() => this.#select(hit?.cell ?? null, "feature", hit?.feature));
    });
    canvas.addEventListener("keydown", (event) => event.key === "Escape" && this.#task(() => this.#select(null)));
    canvas.addEventListener("contextmenu", (event) => event.stopPropagation());
    canvas.addEventListener("webglcontextlost", () => this.#tell("The browser took the graphics away. Open the view again."));
  }

  async #select(cell, column, value) {
    if (!(await this.stage.select(cell, column, value))) return false;
    const { selection, city, tiles } = this.stage;
    this.panels.showCity(city, tiles.hidden);
    this.panels.showBuilding(selection.record, selection.cell);
    this.onSelect(selection.id);
    return true;
  }

  async #search(text) {
    const found = await this.source.find(text);
    this.panels.showFound(found.length > 1 ? found : []);
    if (found.length === 1) await this.#goTo(found[0]);
    if (!found.length) this.#tell(`Nothing has "${text}" in its id or name.`);
  }

  async #goTo({ id, table }) {
    const { selection, rig, tiles } = this.stage;
    this.panels.showFound([]);
    if (!(await this.#select(tiles.cells.get(table), "id", id)) || selection.box.isEmpty()) return;
    frame(this.stage, rig.mode, { subject: selection, bearing: rig.mode === "street" ? undefined : rig.bearing });
  }

  #frameCity() {
    const area = openingArea(this.stage.city);
    if (!this.host.dataset.aim) return frame(this.stage, "orbit", { area });
    const { height, distance, bearing, pitch } = JSON.parse(this.host.dataset.aim); // at a ruleset's test block
    const box = new THREE.Box3(new THREE.Vector3(area.min.x, 0, area.min.y), new THREE.Vector3(area.max.x, height, area.max.y));
    const { degToRad } = THREE.MathUtils;
    return frame(this.stage, "orbit", { subject: { box }, distance, bearing: degToRad(bearing), pitch: degToRad(pitch) });
  }

  #switchCamera(mode) {
    const { rig, selection, city } = this.stage;
    if (!city) return;
    const area = new THREE.Box2().expandByPoint(new THREE.Vector2(rig.focus.x, rig.focus.z));
    const subject = selection.box.isEmpty() ? undefined : selection;
    const half = (rig.metresPerPixel ?? 0.2) * this.panels.canvas.clientHeight * 0.5;
    const distance = subject || mode === "street" ? undefined : rig.distanceFor(mode, half * Math.min(1, rig.camera.aspect));
    frame(this.stage, mode, { area, subject, distance, bearing: mode === "orbit" ? rig.bearing : undefined });
  }

  #faceNorth() {
    const { rig, city } = this.stage;
    if (city) rig.place(rig.mode, rig.focus.clone(), this.stage.north, Math.PI / 2 - rig.controls.getPolarAngle(), rig.distance);
  }

  #resize() {
    const { clientWidth, clientHeight } = this.host;
    if (clientWidth && clientHeight) this.stage.resize(clientWidth, clientHeight, Math.min(devicePixelRatio, MOST_PIXEL_RATIO));
    this.#redraw();
  }

  /** Pictures are drawn only when something has changed. */
  #redraw() {
    this.#due = true;
    this.#wake();
  }

  #wake() {
    if (this.#disposed) return;
    this.host.dataset.state = "busy";
    this.#frame ||= requestAnimationFrame((now) => {
      this.#frame = 0;
      if (this.stage.city) this.#draw(now);
    });
  }

  #draw(now) {
    const { stage, panels } = this;
    const { tiles, rig } = stage;
    stage.stream();
    const count = tiles.loaded.length;
    if (!tiles.pending || (tiles.edition && (this.#due || count > GROWTH * this.#drawnTiles))) {
      this.#due = false;
      this.#drawnTiles = count;
      stage.draw((now - this.#drawnAt) / 1000);
    }
    this.#drawnAt = now;
    panels.showBearings(rig, stage.north, stage.city.origin);
    panels.showLegend(stage.colouring.legend(tiles.loaded));
    panels.showStatus(this.#notice || tiles.failure || (tiles.pending ? `Loading tiles: ${tiles.pending} to go` : ""));
    const settled = !tiles.pending && !this.#tasks && !this.#frame;
    Object.assign(this.host.dataset, { state: settled ? "settled" : "busy", tiles: this.#drawnTiles, version: stage.city.version });
  }
}
