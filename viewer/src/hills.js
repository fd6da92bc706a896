// The ground of a city with levels: the surface that its buildings' soil samples suggest, finest near the focus.
import * as THREE from "three";
import { CELLS, NODES, fitRelief, placeOf } from "./relief.js";

const FINEST = 2; // metres between nodes
const STEPS_TO_EYE = 256; // at most, of the finest lattice from the focus
const PLAN_PIXELS = 1024;
const QUAD = [0, NODES, 1, 1, NODES, NODES + 1]; // two triangles, from a cell's first node

export class Hills {
  highest = 0;
  #lattices = []; // the coarsest first
  #fitted = "";
  #boxes = [];
  #pen = new OffscreenCanvas(PLAN_PIXELS, PLAN_PIXELS).getContext("2d");

  /** The plates are the surface again, masked by a plan of the tiles that they mark. */
  constructor(surface, plates) {
    Object.assign(this, { surface, plates });
    plates.material.alphaMap = Object.assign(new THREE.CanvasTexture(this.#pen.canvas), { flipY: false });
  }

  /** Changes whenever the surface does. */
  get edition() {
    return this.#fitted;
  }

  heightAt({ x, z }) {
    return (this.#lattices.findLast((lattice) => lattice.holds(x, z)) ?? this.#lattices[0])?.heightAt(x, z) ?? 0;
  }

  follow(focus, distance, reach, tiles) {
    const powerOver = (metres) => 2 ** Math.ceil(Math.log2(Math.max(metres, FINEST)));
    const [finest, widest] = [powerOver(distance / STEPS_TO_EYE), powerOver((3 * reach) / CELLS)];
    if (this.#fitted === (this.#fitted = `${placeOf(focus, finest)} ${widest} ${tiles.edition} ${tiles.city.version}`)) return;
    const { lattices, highest } = fitRelief([...tiles.cells.values()].map((cell) => cell.soil), focus, finest, widest);
    this.#lattices = lattices;
    this.highest = highest;
    this.surface.geometry.dispose();
    this.surface.geometry = this.plates.geometry = meshOf(lattices.filter(({ spacing }) => spacing <= widest));
    this.outer = lattices.find(({ spacing }) => spacing === widest);
    this.mark(this.#boxes);
  }

  mark(boxes) {
    this.#boxes = boxes;
    this.plates.visible = boxes.length > 0;
    if (!boxes.length || !this.outer) return;
    const [pen, { x, z, spacing }] = [this.#pen, this.outer];
    const scale = PLAN_PIXELS / (CELLS * spacing);
    pen.fillStyle = "black";
    pen.fillRect(0, 0, PLAN_PIXELS, PLAN_PIXELS);
    pen.fillStyle = "white";
    for (const { min, max } of boxes) pen.fillRect((min.x - x) * scale, (min.y - z) * scale, (max.x - min.x) * scale, (max.y - min.y) * scale);
    this.plates.material.alphaMap.needsUpdate = true;
  }
}

/** Each lattice, with a hole where the next one lies. The UVs run from 0 to 1 over the first. */
function meshOf(lattices) {
  const count = lattices.length * NODES * NODES;
  const [positions, normals, uvs] = [3, 3, 2].map((size) => new THREE.BufferAttribute(new Float32Array(size * count), size));
  const corners = new Uint32Array(6 * count);
  const [outer] = lattices;
  let filled = 0;
  lattices.forEach(({ x: left, z: top, spacing, heights }, level) => {
    const slope = (node, place, step) => {
      const back = Math.min(place, 1);
      const on = Math.min(CELLS - place, 1);
      return (heights[node + on * step] - heights[node - back * step]) / ((on + back) * spacing);
    };
    for (let node = 0; node < NODES * NODES; node++) {
      const [row, column, vertex] = [Math.floor(node / NODES), node % NODES, level * NODES * NODES + node];
      const [x, z] = [left + column * spacing, top + row * spacing];
      positions.setXYZ(vertex, x, heights[node], z);
      normals.setXYZ(vertex, -slope(node, column, 1), 1, -slope(node, row, NODES)); // the shader makes it a unit long
      uvs.setXY(vertex, (x - outer.x) / (CELLS * outer.spacing), (z - outer.z) / (CELLS * outer.spacing));
      if (row === CELLS || column === CELLS || lattices[level + 1]?.holds(x, z)) continue;
      for (const offset of QUAD) corners[filled++] = vertex + offset;
    }
  });
  const geometry = new THREE.BufferGeometry().setIndex(new THREE.BufferAttribute(corners.subarray(0, filled), 1));
  return geometry.setAttribute("position", positions).setAttribute("normal", normals).setAttribute("uv", uvs);
}
