// Which tiles to keep loaded. Each kind has budgets of its own, so that none crowds out another.
import * as THREE from "three";

// Triangles are what a laptop's graphics draw smoothly. The nearest tile loads whatever its size.
const BUDGETS = {
  buildings: { tiles: 96, triangles: 3e6, lows: 48, lowTriangles: Infinity }, // each low one has an atlas of up to 28 MB
  terrain: { tiles: 1024, triangles: 8e6 },
  trees: { tiles: 96, triangles: 6e6, lows: 640, lowTriangles: 16e6 },
};
// Modelled tiles soon pass that, so tiles within this many metres have a larger budget: a street needs both its sides.
const [CLOSE, MOST_CLOSE_TRIANGLES] = [120, 16e6];
const TALL = 60; // metres over the focus that a tile is taken to reach
const KEPT = 0.85; // a loaded tile counts as this much nearer, so that tiles on the limit do not come and go

/** The levels to load, the most pressing first: of the cells within `reach` of `place`, the nearest, as far as the budgets go.
 *  One with low detail loads itself only within `detailed[kind]` metres of `eye`, whose y is its height over the focus. */
export function chooseLevels(cells, pinned, { place, reach, eye, detailed }) {
  const kept = (cell) => (cell.loading ? KEPT : 1);
  const [here, under] = [place, eye].map(({ x, z }) => new THREE.Vector2(x, z));
  const fromEye = (cell) => Math.hypot(cell.box.distanceToPoint(under), Math.max(0, eye.y - TALL)) * kept(cell);
  const sorted = cells
    .map((cell) => [cell === pinned ? -1 : cell.box.distanceToPoint(here) * kept(cell), cell])
    .filter(([metres]) => metres < reach)
    .sort(([a], [b]) => a - b);
  return ["terrain", "buildings", "trees"].flatMap((kind) => {
    const [budget, near] = [BUDGETS[kind], sorted.filter(([, cell]) => cell.kind === kind)];
    let [triangles, lowTriangles] = [0, 0];
    const lows = near
      .flatMap(([, cell]) => cell.low ?? [])
      .slice(0, budget.lows)
      .filter((low, rank) => (lowTriangles += low.triangles) < budget.lowTriangles || !rank);
    const fine = near
      .filter(([, cell]) => !cell.low || cell === pinned || fromEye(cell) < detailed[kind])
      .slice(0, budget.tiles)
      .filter(([metres, cell], rank) => (triangles += cell.triangles) < (metres < CLOSE || cell.low ? MOST_CLOSE_TRIANGLES : budget.triangles) || !rank);
    return [...lows, ...fine.map(([, cell]) => cell)];
  });
}
