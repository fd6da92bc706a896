// The scene of one city and its rendering, without the user interface.
import * as THREE from "three";
import { CameraController } from "./camera/controller.js";
import { Ground } from "./ground/ground.js";
import { Selection } from "./selection.js";
import { Colouring } from "./shading/colouring.js";
import { createSharedUniforms } from "./shading/lighting.js";
import { MaterialCache } from "./shading/materials.js";
import { AmbientOcclusion } from "./shading/occlusion.js";
import { Sky } from "./shading/sky.js";
import { detailedRadius } from "./tiles/instances.js";
import { Tiles } from "./tiles/tiles.js";

const { degToRad } = THREE.MathUtils;
const AFTERNOON = 38; // degrees west of the noon sun
// Low detail starts where its texel is about a pixel, and has taken over a little further on.
const [TEXELS_AWAY, NEAREST_FADE, FARTHEST_FADE, FADE_END] = [1200, 250, 1500, 1.25];

export class CityScene {
  scene = new THREE.Scene();
  selection = new Selection();
  city = null;
  detail = "auto"; // or "high" or "low" at every distance
  #night = false;
  #placeholderRevision = "";
  #selectionCount = 0;
  #instanceRadius = 0; // metres within which instances show in full detail

  /** `changed()` is called whenever another picture is due, and `arrived()` for each tile. */
  constructor(canvas, source, changed, arrived = changed) {
    Object.assign(this, { source, changed });
    this.renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
    this.renderer.shadowMap.enabled = true;
    const sharedUniforms = (this.sharedUniforms = createSharedUniforms());
    this.sky = new Sky(this.renderer, this.scene, sharedUniforms);
    this.occlusion = new AmbientOcclusion(this.renderer, sharedUniforms);
    this.ground = new Ground(sharedUniforms);
    this.colouring = new Colouring(sharedUniforms);
    this.controller = new CameraController(canvas, this.ground, changed);
    const prepare = async (cell, group) => {
      while ((group.userData.mode ?? "textures") !== this.colouring.mode) await this.colouring.paint(cell, group);
    };
    this.tiles = new Tiles(source, new MaterialCache(source, sharedUniforms), prepare, arrived);
    this.scene.add(this.tiles.group, this.ground.group, this.selection.group);
  }

  /** The bearing of true north on the grid. */
  get north() {
    return -degToRad(this.city.convergence);
  }

  get sunBearing() {
    return this.north + degToRad(this.city.latitude >= 0 ? 180 + AFTERNOON : -AFTERNOON);
  }

  set night(night) {
    this.#night = night;
    if (this.city) this.sky.set(night ? "night" : "day", this.sunBearing);
    this.changed();
  }

  /** Reads the city's description, for the first time or after a rebuild. */
  async read() {
    const before = this.city;
    this.city = await this.source.json("city");
    this.tiles.setCity(this.city);
    const start = { high: 1e9, low: 0 }[this.detail] ?? THREE.MathUtils.clamp(TEXELS_AWAY * this.city.texel, NEAREST_FADE, FARTHEST_FADE);
    this.sharedUniforms.fade.value.set(start, FADE_END * start);
    const { objects } = this.city;
    this.ground.type = objects.some(({ traits }) => traits.ground) ? "terrain" : objects.some(({ levels }) => levels) ? "inferred" : "flat";
    if (before?.latitude !== this.city.latitude) this.night = this.#night;
  }

  async colourBy(mode) {
    this.colouring.mode = mode;
    await Promise.all(this.tiles.levels.map((cell) => this.colouring.paint(cell, cell.group)));
    this.changed();
  }

  /** Selects the row of a cell whose `column` holds `value`, or nothing. False if a later selection overtook this one. */
  async select(cell, column, value) {
    const selectionCount = ++this.#selectionCount;
    this.tiles.pinned = cell;
    if (cell) this.tiles.hidden.delete(cell.object);
    const [rows] = cell ? await Promise.all([cell.rows(), cell.tile && this.tiles.load(cell)]) : [];
    let row = rows?.[column].indexOf(value) ?? -1;
    if (cell?.traits.ground && rows.material[row] === cell.object) row = -1; // the bare land
    const pieces = row >= 0 && cell.traits.ground && cell.tile ? await Selection.piecesOf(rows.id[row], cell, this.tiles.cells.values()) : [];
    if (selectionCount !== this.#selectionCount) return false;
    if (row < 0) this.selection.set();
    else this.selection.set(cell, rows, row, pieces);
    this.changed();
    return true;
  }

  resize(width, height, pixelRatio) {
    this.renderer.setPixelRatio(pixelRatio);
    this.renderer.setSize(width, height, false);
    this.sky.resize(width * pixelRatio, height * pixelRatio);
    this.controller.camera.aspect = width / height;
  }

  /** Starts loading what the camera needs. */
  stream() {
    const { focus, camera, viewRange } = this.controller;
    const eye = camera.position.clone().setY(camera.position.y - focus.y);
    this.#instanceRadius = { high: 1e9, low: 0 }[this.detail] ?? detailedRadius(this.tiles.cells.values(), eye);
    const centre = focus.clone().lerp(camera.position, 0.2);
    this.tiles.choose({ centre, viewRange, eye, tileRadius: this.sharedUniforms.fade.value.y, instanceRadius: this.#instanceRadius });
  }

  draw(seconds) {
    const { controller, tiles } = this;
    this.ground.update(controller.focus, controller.distance, controller.viewRange, tiles);
    controller.advance(seconds);
    tiles.blendLevels(this.colouring.mode === "textures", controller.camera.position, this.#instanceRadius);
    this.selection.highlight();
    this.sky.fit(controller.distance, controller.distance + controller.viewRange);
    const revision = `${tiles.revision} ${this.city.version} ${[...tiles.hidden]}`;
    if (this.#placeholderRevision !== (this.#placeholderRevision = revision)) this.ground.showPlaceholders(tiles.unloaded.map((cell) => cell.box));
    this.occlusion.update(this.scene, controller.focus, 2.2 * controller.distance, `${revision} ${this.ground.revision}`);
    this.renderer.render(this.scene, controller.camera);
  }

  dispose() {
    this.tiles.dispose();
    this.controller.controls.dispose();
    this.renderer.dispose();
    this.renderer.forceContextLoss(); // a browser allows few contexts, and a notebook makes many
  }
}
