// Keeps the tiles near the camera loaded, and frees the rest.
import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { chooseLevels } from "./budgets.js";
import { nameFeatures } from "./features.js";
import { SOLID } from "./skyline.js";
import { isGlazing } from "./wardrobe.js";
import { numberWindows } from "./windows.js";
import { splitLevels } from "./woods.js";

const AT_ONCE = 4;
const SOIL_KEPT = 64; // samples of a freed tile, which keep the rough shape of its ground

/** A cell of one object: its table, and its tile unless all its features were skipped. */
class Cell {
  group = null; // the tile's meshes, once loaded
  loading = null;
  failure = null;
  soil = new Float32Array(); // x, z and height of the terrain at some places round its buildings
  #rows = null;

  constructor(entry, city, source, former) {
    Object.assign(this, entry, { source });
    const { kind, levels, side } = city.objects.find(({ name }) => name === entry.object);
    Object.assign(this, { kind, side, hasLevels: levels });
    if (former && this.hasLevels && entry.tile) this.soil = former.soil; // until the rebuilt tile arrives
    const [west, south, east, north] = entry.bounds ?? [];
    const corner = (e, n) => new THREE.Vector2(e - city.origin[0], city.origin[1] - n);
    this.box = entry.tile ? new THREE.Box2(corner(west, north), corner(east, south)) : null; // in x and z
    // Low detail loads and is freed like a cell of its own.
    this.low = entry.low && new Cell({ ...entry, ...entry.low, low: null, detailed: this }, city, source);
    this.key = `${entry.table} ${Boolean(entry.detailed)}`;
  }

  /** The table's columns, by name. */
  rows() {
    if (this.detailed) return this.detailed.rows();
    this.#rows ??= this.source.json(`rows/${this.table}`).catch((error) => {
      this.#rows = null;
      throw error;
    });
    return this.#rows;
  }

  get levels() {
    return this.low ? [this, this.low] : [this];
  }

  get meshes() {
    return this.group?.getObjectsByProperty("isMesh", true).filter((mesh) => mesh.userData.worn) ?? [];
  }

  async readSoil() {
    if (!this.hasLevels || this.kind !== "buildings") return this.soil;
    return Float32Array.from((await this.rows()).soil ?? [], (metres, at) => (at % 3 === 1 ? -metres : metres));
  }

  forget() {
    const every = Math.ceil(this.soil.length / 3 / SOIL_KEPT);
    if (!this.low?.group) this.soil = this.soil.filter((_, at) => Math.floor(at / 3) % every === 0);
    this.group = this.loading = this.#rows = null;
  }
}

export class Tiles {
  group = new THREE.Group();
  cells = new Map(); // by table
  hidden = new Set(); // objects' names
  edition = 0; // counts changes to what is shown
  pinned = null; // a cell to keep at any distance
  #outdated = new Map(); // cells that stay on show until their rebuilt tiles arrive
  #wanted = [];

  /** `prepare(cell, group)` runs before a tile shows, and `arrived()` after it shows or fails. */
  constructor(source, wardrobe, prepare, arrived) {
    Object.assign(this, { source, wardrobe, prepare, arrived });
  }

  /** Takes the city's newest description. Tiles whose files and textures are the same stay as they are. */
  follow(city) {
    const before = this.cells;
    this.city = city;
    this.cells = new Map(city.cells.map((entry) => {
      const old = before.get(entry.table);
      return [entry.table, old?.digest === entry.digest && !old.failure ? old : new Cell(entry, city, this.source, old)];
    }));
    for (const [table, old] of before) {
      if (this.cells.get(table) === old) continue;
      for (const level of old.levels) {
        if (level.group) this.#outdated.set(level.key, level);
        else this.#free(level);
      }
    }
  }

  /** The finest level that each cell has loaded. */
  get loaded() {
    return [...this.cells.values()].map((cell) => cell.levels.find((level) => level.group)).filter(Boolean);
  }

  /** What a pointer can hit. Each tree is in one of its cell's two levels. */
  get shown() {
    const lowTrees = this.levels.filter(({ kind, detailed }) => kind === "trees" && detailed?.group);
    return [...this.loaded, ...lowTrees].filter(({ group }) => group.visible);
  }

  get levels() {
    return this.#all.filter((level) => level.group);
  }

  get #all() {
    return [...this.cells.values()].flatMap((cell) => cell.levels);
  }

  get absent() {
    return [...this.cells.values()].filter((cell) => cell.tile && !cell.group && !cell.low?.group && !this.hidden.has(cell.object));
  }

  get pending() {
    return this.#wanted.filter((cell) => !cell.group && !cell.failure).length;
  }

  get failure() {
    return this.#wanted.find((cell) => cell.failure)?.failure;
  }

  /** Loads what a view needs, as `chooseLevels` has it. Hidden terrain stays loaded, to stand on. */
  choose(view) {
    const shown = (cell) => !this.hidden.has(cell.object);
    const cells = [...this.cells.values()].filter((cell) => cell.tile && (shown(cell) || cell.kind === "terrain"));
    this.#wanted = chooseLevels(cells, this.pinned, view);
    for (const cell of cells) if (cell.group) cell.group.visible = shown(cell);
    const wanted = new Set(this.#wanted.map((cell) => cell.key));
    for (const cell of this.#all) if (cell.loading && !wanted.has(cell.key)) this.#free(cell);
    for (const key of this.#outdated.keys()) if (!wanted.has(key)) this.#retire(key);
    const busy = this.#wanted.filter((cell) => cell.loading && !cell.group && !cell.failure).length;
    const room = Math.max(0, (this.edition ? AT_ONCE : 1) - busy); // the first picture waits for one tile only
    for (const cell of this.#wanted.filter((one) => !one.loading).slice(0, room)) this.load(cell);
  }

  /** Where both levels are loaded, they share the pixels if their materials can `fade`. Else the finer shows.
   *  Trees show the finer within `radius` of the `eye`. */
  pairLevels(fade, eye, radius) {
    const lows = this.levels.filter((level) => level.detailed);
    for (const low of lows.filter(({ kind }) => kind === "trees")) splitLevels(low, eye, radius);
    for (const low of lows.filter(({ kind }) => kind !== "trees")) {
      const isAlone = !low.detailed.group;
      low.group.visible = isAlone || fade;
      for (const mesh of low.meshes) mesh.castShadow = mesh.userData.worn.userData.uniforms.isAlone.value = isAlone;
    }
  }

  /** Resolves when the tile shows, has failed, or is no longer wanted. */
  load(cell) {
    if (cell.loading) return cell.loading.done;
    const wearer = (cell.loading = { object: cell.object, atlas: cell.kind === "buildings" && cell.detailed && cell.digest });
    const show = ([group, soil]) => {
      if (cell.loading !== wearer) return this.wardrobe.release(wearer);
      this.group.add((cell.group = group));
      (cell.detailed ?? cell).soil = soil;
      this.edition++;
      return this.#retire(cell.key);
    };
    const fail = (error) => (cell.failure = `${cell.tile}: ${error.message}`);
    wearer.done = Promise.all([this.#read(cell, wearer), cell.readSoil()]).then(show, fail).then(this.arrived);
    return wearer.done;
  }

  dispose() {
    for (const cell of [...this.#all, ...this.#outdated.values()]) this.#free(cell);
  }

  async #read(cell, wearer) {
    // The loader's own materials would each load their own copy of every texture.
    const bare = () => ({ name: "citygen", loadMaterial: async (index) => new THREE.MeshBasicMaterial({ name: `${index}` }) });
    const { scene, parser } = await new GLTFLoader().register(bare).parseAsync(await this.source.bytes(`file/${cell.tile}`), "");
    const materials = await this.wardrobe.dress(wearer, parser, this.city);
    for (const mesh of scene.getObjectsByProperty("isMesh", true)) {
      mesh.material = materials[mesh.material.name];
      mesh.userData = { cell: cell.detailed ?? cell, worn: mesh.material, tints: mesh.geometry.attributes.color };
      mesh.castShadow = mesh.receiveShadow = true;
      if (cell.kind !== "trees") mesh.layers.enable(SOLID);
      if (mesh.isInstancedMesh) nameFeatures(mesh);
      else if (isGlazing(mesh.material.name)) numberWindows(mesh);
    }
    scene.updateMatrixWorld(true);
    await this.prepare(cell, scene);
    return scene;
  }

  #retire(key) {
    if (this.#outdated.has(key)) this.#free(this.#outdated.get(key));
    this.#outdated.delete(key);
  }

  #free(cell) {
    if (cell.group) this.edition++;
    for (const mesh of cell.meshes) {
      mesh.geometry.dispose();
      if (mesh.isInstancedMesh) mesh.dispose();
    }
    cell.group?.removeFromParent();
    if (cell.loading) this.wardrobe.release(cell.loading);
    cell.failure = null;
    cell.forget();
  }
}
