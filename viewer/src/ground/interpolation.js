// A smooth surface through scattered heights, as nested grids. Each grid is half as wide as the one before and twice as fine:
// it starts from the coarser grid's surface, and is corrected by the samples' remaining error.
// Nodes lie on multiples of their spacing, so the surface keeps its shape when the middle moves.

export const CELLS = 160; // along a grid's side
export const NODES = CELLS + 1;
const COARSEST = 2048; // metres between nodes, at least, in the first grid
const STRIDE = 16; // cells by which a grid moves
const RIM = 8; // cells over which a grid's corrections fade out, so that its edge lies on the coarser grid
const PASSES = 3;
const THINNED_FROM = 16; // metres between nodes; a grid n times as coarse reads every nth sample of a full tile
const FEWEST_READ = 256; // of each tile's samples

/** A key that changes whenever `fitHeightGrids` would place its grids differently. */
export const gridsKey = (middle, finest) => `${finest} ${[middle.x, middle.z].map((at) => Math.round(at / finest / STRIDE))}`;

/** Fits grids round `middle`, from at least `widest` metres between nodes down to `finest`. `samples` are flat arrays of x, z and height. */
export function fitHeightGrids(samples, middle, finest, widest) {
  let [lowest, highest, sum, count] = [Infinity, -Infinity, 0, 0];
  for (const points of samples) {
    for (let at = 2; at < points.length; at += 3, count++) {
      lowest = Math.min(lowest, points[at]);
      highest = Math.max(highest, points[at]);
      sum += points[at];
    }
  }
  const grids = [];
  for (let spacing = Math.max(COARSEST, widest); spacing >= finest; spacing /= 2) {
    const [grid, coarser] = [new HeightGrid(middle, spacing), grids.at(-1)];
    if (coarser) grid.refine(coarser);
    else grid.heights.fill(count ? sum / count : 0);
    for (let pass = 0; count && pass < PASSES; pass++) grid.correct(samples, lowest, highest);
    grids.push(grid);
  }
  return { grids, highest: count ? highest : 0 };
}

/** NODES by NODES heights, `spacing` metres apart, from the corner at `x` and `z`. */
class HeightGrid {
  heights = new Float32Array(NODES * NODES);

  constructor(middle, spacing) {
    this.spacing = spacing;
    [this.x, this.z] = [middle.x, middle.z].map((at) => (Math.round(at / spacing / STRIDE) * STRIDE - CELLS / 2) * spacing);
  }

  holds(x, z) {
    return Math.min(x - this.x, z - this.z) >= 0 && Math.max(x - this.x, z - this.z) < CELLS * this.spacing;
  }

  heightAt(x, z) {
    const [u, v] = [x - this.x, z - this.z].map((metres) => Math.min(Math.max(metres / this.spacing, 0), CELLS - 1e-6));
    return bilinear(this.heights, u, v);
  }

  /** Upsamples a coarser grid: cubically inside, and linearly along the edge, so that the two meet without cracks. */
  refine(coarser) {
    const [left, top] = [(this.x - coarser.x) / coarser.spacing, (this.z - coarser.z) / coarser.spacing];
    const from = coarser.heights;
    const halfway = (at, step) => (9 * (from[at] + from[at + step]) - from[at - step] - from[at + 2 * step]) / 16;
    const across = (at, column) => (column % 2 ? halfway(at, 1) : from[at]);
    for (let row = 0; row < NODES; row++) {
      for (let column = 0; column < NODES; column++) {
        const at = (top + (row >> 1)) * NODES + left + (column >> 1);
        let height = across(at, column);
        if (!(row % CELLS && column % CELLS)) height = bilinear(from, left + column / 2, top + row / 2);
        else if (row % 2) height = (9 * (height + across(at + NODES, column)) - across(at - NODES, column) - across(at + 2 * NODES, column)) / 16;
        this.heights[row * NODES + column] = height;
      }
    }
  }

  /** Moves the nodes near samples by the samples' mean error, but never out of the range of their heights. */
  correct(samples, lowest, highest) {
    const { heights, spacing } = this;
    const [errors, weights] = [new Float32Array(heights.length), new Float32Array(heights.length)];
    for (const points of samples) {
      const every = Math.max(1, Math.floor(Math.min(spacing / THINNED_FROM, points.length / 3 / FEWEST_READ)));
      for (let at = 0; at < points.length; at += 3 * every) {
        const u = (points[at] - this.x) / spacing;
        const v = (points[at + 1] - this.z) / spacing;
        if (!(u >= 0 && v >= 0 && u < CELLS && v < CELLS)) continue;
        splat(errors, u, v, points[at + 2] - bilinear(heights, u, v));
        splat(weights, u, v, 1);
      }
    }
    blur(errors);
    blur(weights);
    for (let node = 0; node < errors.length; node++) errors[node] /= weights[node] + 0.02;
    blur(errors);
    for (let row = 1; row < CELLS; row++) {
      for (let column = 1; column < CELLS; column++) {
        const node = row * NODES + column;
        const share = Math.min(RIM, row, column, CELLS - row, CELLS - column) / RIM;
        heights[node] = Math.min(Math.max(heights[node] + share * errors[node], lowest), highest);
      }
    }
  }
}

function bilinear(values, u, v) {
  const at = (v | 0) * NODES + (u | 0);
  const right = u - (u | 0);
  const upper = values[at] + right * (values[at + 1] - values[at]);
  return upper + (v - (v | 0)) * (values[at + NODES] + right * (values[at + NODES + 1] - values[at + NODES]) - upper);
}

/** Shares `amount` among the four nodes round u and v, by bilinear weights. */
function splat(values, u, v, amount) {
  const at = (v | 0) * NODES + (u | 0);
  const right = u - (u | 0);
  const down = v - (v | 0);
  values[at] += amount * (1 - right) * (1 - down);
  values[at + 1] += amount * right * (1 - down);
  values[at + NODES] += amount * (1 - right) * down;
  values[at + NODES + 1] += amount * right * down;
}

function blur(values) {
  for (const [along, across] of [[1, NODES], [NODES, 1]]) {
    for (let line = 0; line < NODES; line++) {
      for (let step = 0, at = line * across, before = 0; step < CELLS; step++, at += along) {
        const own = values[at];
        values[at] = (before + 2 * own + values[at + along]) / 4;
        before = own;
      }
    }
  }
}
