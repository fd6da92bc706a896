// Which tiles to keep loaded. Each kind has budgets of its own, so that none crowds out another.
import * as THREE from "three";

// Tiles with modelled facades soon pass their budget, and a street needs both its sides,
// so tiles within this many metres, and tiles that have low detail, get this larger budget.
const [CLOSE_METRES, MAX_CLOSE_TRIANGLES] = [120, 16e6];
const TILE_HEIGHT = 60; // metres over the focus that a tile is taken to reach
const HYSTERESIS = 0.85; // a loaded tile counts as this much nearer, so that tiles on the limit do not come and go

/**
 * The levels of detail to load, most urgent first. Kinds come in their `load_order`, and each fills its `load_budget`
 * with the cells nearest to `centre`, within `viewRange`. The nearest tile of a kind loads whatever its size.
 * A cell that has low detail loads its full tile only if it is `pinned`, or within `tileRadius` metres of `eye`
 * (`instanceRadius` for an instanced kind). The y of `eye` is its height over the focus.
 */
export function chooseLevels(cells, pinned, { centre, viewRange, eye, tileRadius, instanceRadius }) {
  const bias = (cell) => (cell.loading ? HYSTERESIS : 1);
  const [here, belowEye] = [centre, eye].map(({ x, z }) => new THREE.Vector2(x, z));
  const fromEye = (cell) => Math.hypot(cell.box.distanceToPoint(belowEye), Math.max(0, eye.y - TILE_HEIGHT)) * bias(cell);
  const sorted = cells
    .map((cell) => [cell === pinned ? -1 : cell.box.distanceToPoint(here) * bias(cell), cell])
    .filter(([metres]) => metres < viewRange)
    .sort(([a], [b]) => a - b);
  const kinds = [...new Map(cells.map(({ kind, traits }) => [kind, traits]))].sort(([, a], [, b]) => a.load_order - b.load_order);
  return kinds.flatMap(([kind, { load_budget: budget, instanced }]) => {
    const near = sorted.filter(([, cell]) => cell.kind === kind);
    let [triangles, lowTriangles] = [0, 0];
    const lows = near
      .flatMap(([, cell]) => cell.low ?? [])
      .slice(0, budget.low_tiles)
      .filter((low, rank) => (lowTriangles += low.triangles) < (budget.low_triangles ?? Infinity) || !rank);
    const fine = near
      .filter(([, cell]) => !cell.low || cell === pinned || fromEye(cell) < (instanced ? instanceRadius : tileRadius))
      .slice(0, budget.tiles)
      .filter(([metres, cell], rank) => (triangles += cell.triangles) < (metres < CLOSE_METRES || cell.low ? MAX_CLOSE_TRIANGLES : budget.triangles) || !rank);
    return [...lows, ...fine.map(([, cell]) => cell)];
  });
}
