// Shows tiles by their data instead of their textures.
import * as THREE from "three";
import { shade } from "./shading.js";
import { SHELL_TYPES, shellType } from "./wardrobe.js";

export const MODES = {
  textures: "Textures",
  material: "Material",
  category: "Category",
  floors: "Floors",
  cell: "Cell",
  shell: "Shell type",
  uv: "UV checker",
  wireframe: "Wireframe",
};
const SHELL_COLOURS = { lower: "#e07b39", lowerBlank: "#f2cba2", upper: "#3577b8", upperBlank: "#b4d0ea", roof: "#7d9b76" };
const MODELLED = ["#c2337e", "modelled"]; // what is no shell
const FLOOR_STEPS = [1, 2, 3, 4, 6, 9, 15, 30];
const FLOOR_COLOURS = ["#fbf0b2", "#fbd072", "#f7a24f", "#ea6f4b", "#c9465f", "#962f77", "#5d2580", "#27205e"];
const MISSING = "#b9b9b9";
const UNTEXTURED = "diffuseColor.rgb = diffuse * vColor.rgb;"; // the map still cuts it out
const MOST_LISTED = 14;

export class Colouring {
  mode = "textures";
  #known = new Map(); // by mode, each value's colour; a value keeps it while tiles come and go
  #wires = new THREE.MeshBasicMaterial({ color: "#1c2733", wireframe: true });
  #leafy = new WeakMap(); // by the material that leaves wear, the one that colours them

  constructor(light) {
    const matt = (this.matt = (more, colour) => shade(new THREE.MeshStandardMaterial({ roughness: 0.9, ...more }), light, undefined, colour));
    this.plain = matt({ vertexColors: true, color: "#d6d6d6" });
    this.checked = matt({ map: checker() });
    this.clay = matt({ color: "#d9d9d6", polygonOffset: true, polygonOffsetFactor: 1, polygonOffsetUnits: 1 });
  }

  async paint(cell, group) {
    const rows = ["material", "category", "floors"].includes(this.mode) ? await cell.rows() : null;
    const { mode } = this;
    const byRow = ["material", "category", "floors"].includes(mode);
    if (byRow && !rows) return; // the mode changed meanwhile, and that change paints it
    const counts = (group.userData.counts = new Map());
    const byFeature = [];
    if (byRow && cell.kind !== "terrain") {
      rows.feature.forEach((feature, row) => {
        if (feature === null) return;
        const value = rows[mode][row];
        counts.set(value, (counts.get(value) ?? 0) + 1);
        byFeature[feature] = bytesOf(this.#colour(value));
      });
    }
    for (const mesh of group.getObjectsByProperty("isMesh", true).filter((one) => one.userData.worn)) {
      const { worn, tints } = mesh.userData;
      const shell = cell.kind === "buildings" ? (SHELL_COLOURS[shellType(worn.name)] ?? MODELLED[0]) : MISSING;
      const whole = { cell: cellColour(cell.cell), shell }[mode] ?? (byRow && cell.kind === "terrain" && MISSING);
      const bytes = whole && bytesOf(whole);
      mesh.geometry.dispose(); // frees the colours that are replaced
      mesh.geometry.setAttribute("color", byRow || whole ? coloursOf(mesh, (feature) => bytes || byFeature[feature]) : tints);
      mesh.material = { textures: worn, uv: this.checked, wireframe: this.clay }[mode] ?? (worn.alphaTest ? this.#cutOut(worn) : this.plain);
      mesh.clear();
      if (mode === "wireframe") mesh.add(twin(mesh, this.#wires));
    }
    group.userData.mode = mode;
  }

  /** Pairs of a colour and its meaning, for the tiles on show. */
  legend(cells) {
    if (this.mode === "shell") {
      const shells = Object.entries(SHELL_TYPES).map(([type, [, text]]) => [SHELL_COLOURS[type], text]);
      const hasModels = cells.some((cell) => cell.meshes.some((mesh) => !shellType(mesh.userData.worn.name)));
      return hasModels ? [...shells, MODELLED] : shells;
    }
    if (this.mode === "floors") return FLOOR_STEPS.map((from, step) => [FLOOR_COLOURS[step], floorsText(from, FLOOR_STEPS[step + 1])]);
    const totals = new Map();
    for (const { group } of cells.filter((cell) => cell.group.userData.mode === this.mode)) {
      for (const [value, count] of group.userData.counts) totals.set(value, (totals.get(value) ?? 0) + count);
    }
    const ranked = [...totals].sort(([, a], [, b]) => b - a);
    const listed = ranked.slice(0, MOST_LISTED).map(([value, count]) => [this.#colour(value), `${value ?? "(none)"} (${count})`]);
    return ranked.length > MOST_LISTED ? [...listed, ["transparent", `${ranked.length - MOST_LISTED} more`]] : listed;
  }

  #cutOut(worn) {
    if (!this.#leafy.has(worn)) {
      const { map, alphaTest, side, defines } = worn;
      const material = this.matt({ vertexColors: true, color: this.plain.color, map, alphaTest, side }, UNTEXTURED);
      if ("FOLIAGE" in defines) material.defines.FOLIAGE = "";
      worn.addEventListener("dispose", () => material.dispose());
      this.#leafy.set(worn, material);
    }
    return this.#leafy.get(worn);
  }

  #colour(value) {
    if (value === null) return MISSING;
    if (this.mode === "floors") return FLOOR_COLOURS[Math.max(0, FLOOR_STEPS.findLastIndex((from) => from <= value))];
    if (!this.#known.has(this.mode)) this.#known.set(this.mode, new Map());
    const known = this.#known.get(this.mode);
    if (!known.has(value)) known.set(value, distinct(known.size));
    return known.get(value);
  }
}

/** Hues a golden angle apart, in three lightnesses. */
const distinct = (rank) => `hsl(${Math.round(210 + rank * 137.5) % 360}, 62%, ${[56, 70, 42][rank % 3]}%)`;

/** No two cells that touch share a colour. */
const cellColour = (cell) => distinct(cell ? THREE.MathUtils.euclideanModulo(cell[0] + 3 * cell[1], 9) : 0);

const floorsText = (from, next) => (!next ? `${from} or more` : next === from + 1 ? `${from}` : `${from} to ${next - 1}`);

const bytesOf = (colour) => [...new THREE.Color(colour).toArray().map((share) => Math.round(255 * share)), 255];

/** The same triangles, in the same places, in another material. */
function twin({ geometry, isInstancedMesh, instanceMatrix, count, boundingSphere }, material) {
  if (!isInstancedMesh) return new THREE.Mesh(geometry, material);
  return Object.assign(new THREE.InstancedMesh(geometry, material, 0), { instanceMatrix, count, boundingSphere });
}

/** One for each vertex, or for each instance. */
function coloursOf(mesh, colourOf) {
  const features = mesh.geometry.attributes._feature_id_0;
  const bytes = new Uint8Array(4 * features.count);
  for (let at = 0; at < features.count; at++) bytes.set(colourOf(features.getX(at)) ?? [], 4 * at);
  return new (mesh.isInstancedMesh ? THREE.InstancedBufferAttribute : THREE.BufferAttribute)(bytes, 4, true);
}

/** Four by four squares, lettered so that a mirrored or turned texture shows. */
function checker() {
  const pen = new OffscreenCanvas(512, 512).getContext("2d");
  Object.assign(pen, { font: "bold 54px sans-serif", textAlign: "center", textBaseline: "middle" });
  for (let square = 0; square < 16; square++) {
    const [column, row] = [square % 4, square >> 2];
    pen.fillStyle = `hsl(${column * 70}, 55%, ${(column + row) % 2 ? 48 : 74}%)`;
    pen.fillRect(128 * column, 128 * row, 128, 128);
    pen.fillStyle = "#14181d";
    pen.fillText(`${"ABCD"[column]}${4 - row}`, 128 * column + 64, 128 * row + 66);
  }
  pen.lineWidth = 10;
  pen.strokeRect(0, 0, 512, 512);
  const texture = new THREE.CanvasTexture(pen.canvas, THREE.UVMapping, THREE.RepeatWrapping, THREE.RepeatWrapping);
  return Object.assign(texture, { flipY: false, colorSpace: THREE.SRGBColorSpace, anisotropy: 8 });
}
