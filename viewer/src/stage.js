// The scene of one city, and drawing it. It knows nothing of buttons.
import * as THREE from "three";
import { Colouring } from "./colouring.js";
import { Ground } from "./ground.js";
import { Rig } from "./rig.js";
import { Selection } from "./selection.js";
import { sharedLight } from "./shading.js";
import { Sky } from "./sky.js";
import { Skyline } from "./skyline.js";
import { Tiles } from "./tiles.js";
import { Wardrobe } from "./wardrobe.js";
import { detailedRadius } from "./woods.js";

const { degToRad } = THREE.MathUtils;
const AFTERNOON = 38; // degrees west of the noon sun
// Low detail starts where its texel is about a pixel, and has taken over a little further on.
const [TEXELS_AWAY, NEAREST_FADE, FARTHEST_FADE, FADE_END] = [1200, 250, 1500, 1.25];

export class Stage {
  scene = new THREE.Scene();
  selection = new Selection();
  city = null;
  detail = "auto"; // or "high" or "low" at every distance
  #night = false;
  #marked = "";
  #turn = 0;
  #radius = 0; // within which trees are detailed

  /** `changed()` is called whenever another picture is due, and `arrived()` for each tile. */
  constructor(canvas, source, changed, arrived = changed) {
    Object.assign(this, { source, changed });
    this.renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
    this.renderer.shadowMap.enabled = true;
    const light = (this.light = sharedLight());
    this.sky = new Sky(this.renderer, this.scene, light);
    this.skyline = new Skyline(this.renderer, light);
    this.ground = new Ground(light);
    this.colouring = new Colouring(light);
    this.rig = new Rig(canvas, this.ground, changed);
    const prepare = async (cell, group) => {
      while ((group.userData.mode ?? "textures") !== this.colouring.mode) await this.colouring.paint(cell, group);
    };
    this.tiles = new Tiles(source, new Wardrobe(source, light), prepare, arrived);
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
    this.tiles.follow(this.city);
    const start = { high: 1e9, low: 0 }[this.detail] ?? THREE.MathUtils.clamp(TEXELS_AWAY * this.city.texel, NEAREST_FADE, FARTHEST_FADE);
    this.light.fade.value.set(start, FADE_END * start);
    const { objects } = this.city;
    this.ground.kind = objects.some(({ kind }) => kind === "terrain") ? "land" : objects.some(({ levels }) => levels) ? "hills" : "plain";
    if (before?.latitude !== this.city.latitude) this.night = this.#night;
  }

  async colourBy(mode) {
    this.colouring.mode = mode;
    await Promise.all(this.tiles.levels.map((cell) => this.colouring.paint(cell, cell.group)));
    this.changed();
  }

  /** Selects the row of a cell whose `column` holds `value`, or nothing. False if a later choice overtook it. */
  async select(cell, column, value) {
    const turn = ++this.#turn;
    this.tiles.pinned = cell;
    if (cell) this.tiles.hidden.delete(cell.object);
    const [rows] = cell ? await Promise.all([cell.rows(), cell.tile && this.tiles.load(cell)]) : [];
    if (turn !== this.#turn) return false;
    const row = rows?.[column].indexOf(value) ?? -1;
    if (row < 0) this.selection.set();
    else this.selection.set(cell, rows, row);
    this.changed();
    return true;
  }

  resize(width, height, pixelRatio) {
    this.renderer.setPixelRatio(pixelRatio);
    this.renderer.setSize(width, height, false);
    this.sky.resize(width * pixelRatio, height * pixelRatio);
    this.rig.camera.aspect = width / height;
  }

  /** Starts loading what the camera needs. */
  stream() {
    const { focus, camera, reach } = this.rig;
    const eye = camera.position.clone().setY(camera.position.y - focus.y);
    this.#radius = { high: 1e9, low: 0 }[this.detail] ?? detailedRadius(this.tiles.cells.values(), eye);
    this.tiles.choose({ place: focus.clone().lerp(camera.position, 0.2), reach, eye, detailed: { buildings: this.light.fade.value.y, trees: this.#radius } });
  }

  draw(seconds) {
    const { rig, tiles } = this;
    this.ground.follow(rig.focus, rig.distance, rig.reach, tiles);
    rig.advance(seconds);
    tiles.pairLevels(this.colouring.mode === "textures", rig.camera.position, this.#radius);
    this.sky.fit(rig.distance, rig.distance + rig.reach);
    const edition = `${tiles.edition} ${this.city.version} ${[...tiles.hidden]}`;
    if (this.#marked !== (this.#marked = edition)) this.ground.mark(tiles.absent.map((cell) => cell.box));
    this.skyline.update(this.scene, rig.focus, 2.2 * rig.distance, `${edition} ${this.ground.edition}`);
    this.renderer.render(this.scene, rig.camera);
  }

  dispose() {
    this.tiles.dispose();
    this.rig.controls.dispose();
    this.renderer.dispose();
    this.renderer.forceContextLoss(); // a browser allows few contexts, and a notebook makes many
  }
}
