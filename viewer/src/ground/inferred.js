// The ground of a city that has elevation but no terrain tiles: interpolated from samples round its buildings, finest near the focus.
import * as THREE from "three";
import { CELLS, NODES, fitHeightGrids, gridsKey } from "./interpolation.js";

const FINEST = 2; // metres between nodes
const STEPS_TO_EYE = 256; // at most this many steps of the finest grid from the focus to the eye
const MASK_PIXELS = 1024;
const QUAD = [0, NODES, 1, 1, NODES, NODES + 1]; // two triangles, from a cell's first node

export class InferredGround {
  highest = 0;
  #grids = []; // the coarsest first
  #gridsKey = "";
  #boxes = [];
  #context = new OffscreenCanvas(MASK_PIXELS, MASK_PIXELS).getContext("2d");

  /** `placeholders` is the `surface` again, masked to the boxes of the tiles that are not loaded. */
  constructor(surface, placeholders) {
    Object.assign(this, { surface, placeholders });
    placeholders.material.alphaMap = Object.assign(new THREE.CanvasTexture(this.#context.canvas), { flipY: false });
  }

  /** Changes whenever the surface does. */
  get revision() {
    return this.#gridsKey;
  }

  heightAt({ x, z }) {
    return (this.#grids.findLast((grid) => grid.holds(x, z)) ?? this.#grids[0])?.heightAt(x, z) ?? 0;
  }

  update(focus, distance, viewRange, tiles) {
    const powerOver = (metres) => 2 ** Math.ceil(Math.log2(Math.max(metres, FINEST)));
    const [finest, widest] = [powerOver(distance / STEPS_TO_EYE), powerOver((3 * viewRange) / CELLS)];
    if (this.#gridsKey === (this.#gridsKey = `${gridsKey(focus, finest)} ${widest} ${tiles.revision} ${tiles.city.version}`)) return;
    const { grids, highest } = fitHeightGrids([...tiles.cells.values()].map((cell) => cell.groundSamples), focus, finest, widest);
    this.#grids = grids;
    this.highest = highest;
    this.surface.geometry.dispose();
    this.surface.geometry = this.placeholders.geometry = meshOf(grids.filter(({ spacing }) => spacing <= widest));
    this.outer = grids.find(({ spacing }) => spacing === widest);
    this.showPlaceholders(this.#boxes);
  }

  showPlaceholders(boxes) {
    this.#boxes = boxes;
    this.placeholders.visible = boxes.length > 0;
    if (!boxes.length || !this.outer) return;
    const [context, { x, z, spacing }] = [this.#context, this.outer];
    const scale = MASK_PIXELS / (CELLS * spacing);
    context.fillStyle = "black";
    context.fillRect(0, 0, MASK_PIXELS, MASK_PIXELS);
    context.fillStyle = "white";
    for (const { min, max } of boxes) context.fillRect((min.x - x) * scale, (min.y - z) * scale, (max.x - min.x) * scale, (max.y - min.y) * scale);
    this.placeholders.material.alphaMap.needsUpdate = true;
  }
}

/** One geometry of all the grids, each with a hole where the next lies. The UVs run from 0 to 1 over the first. */
function meshOf(grids) {
  const count = grids.length * NODES * NODES;
  const [positions, normals, uvs] = [3, 3, 2].map((size) => new THREE.BufferAttribute(new Float32Array(size * count), size));
  const corners = new Uint32Array(6 * count);
  const [outer] = grids;
  let filled = 0;
  grids.forEach(({ x: left, z: top, spacing, heights }, level) => {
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
      if (row === CELLS || column === CELLS || grids[level + 1]?.holds(x, z)) continue;
      for (const offset of QUAD) corners[filled++] = vertex + offset;
    }
  });
  const geometry = new THREE.BufferGeometry().setIndex(new THREE.BufferAttribute(corners.subarray(0, filled), 1));
  return geometry.setAttribute("position", positions).setAttribute("normal", normals).setAttribute("uv", uvs);
}
