// A smooth surface through scattered heights. Each lattice is half as wide as the one before and twice as fine:
// it starts from that one's surface, and takes up what the samples still differ from it.
// Nodes lie on multiples of their spacing, so the surface keeps its shape when the middle moves.

export const CELLS = 160; // along a lattice's side
export const NODES = CELLS + 1;
const COARSEST = 2048; // metres between nodes, at least, in the first lattice
const STRIDE = 16; // cells by which a lattice moves
const RIM = 8; // cells over which a lattice's corrections fade out, so that its edge lies on the coarser one
const PASSES = 3;
const THINNED_FROM = 16; // metres between nodes; a lattice n times as coarse reads every nth sample of a full tile
const FEWEST_READ = 256; // of each tile's samples

/** Names the lattices that `fitRelief` would make, to tell when they must be made again. */
export const placeOf = (middle, finest) => `${finest} ${[middle.x, middle.z].map((at) => Math.round(at / finest / STRIDE))}`;

/** `samples` are arrays of x, z and height. The lattices run from at least `widest` metres between nodes to `finest`. */
export function fitRelief(samples, middle, finest, widest) {
  let [lowest, highest, sum, count] = [Infinity, -Infinity, 0, 0];
  for (const points of samples) {
    for (let at = 2; at < points.length; at += 3, count++) {
      lowest = Math.min(lowest, points[at]);
      highest = Math.max(highest, points[at]);
      sum += points[at];
    }
  }
  const lattices = [];
  for (let spacing = Math.max(COARSEST, widest); spacing >= finest; spacing /= 2) {
    const [lattice, coarser] = [new Lattice(middle, spacing), lattices.at(-1)];
    if (coarser) lattice.refine(coarser);
    else lattice.heights.fill(count ? sum / count : 0);
    for (let pass = 0; count && pass < PASSES; pass++) lattice.correct(samples, lowest, highest);
    lattices.push(lattice);
  }
  return { lattices, highest: count ? highest : 0 };
}

class Lattice {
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
    return between(this.heights, u, v);
  }

  /** Copies a coarser lattice's surface: with curves between its nodes, but along the edge with its straight lines. */
  refine(coarser) {
    const [left, top] = [(this.x - coarser.x) / coarser.spacing, (this.z - coarser.z) / coarser.spacing];
    const from = coarser.heights;
    const halfway = (at, step) => (9 * (from[at] + from[at + step]) - from[at - step] - from[at + 2 * step]) / 16;
    const across = (at, column) => (column % 2 ? halfway(at, 1) : from[at]);
    for (let row = 0; row < NODES; row++) {
      for (let column = 0; column < NODES; column++) {
        const at = (top + (row >> 1)) * NODES + left + (column >> 1);
        let height = across(at, column);
        if (!(row % CELLS && column % CELLS)) height = between(from, left + column / 2, top + row / 2);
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
        spread(errors, u, v, points[at + 2] - between(heights, u, v));
        spread(weights, u, v, 1);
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

function between(values, u, v) {
  const at = (v | 0) * NODES + (u | 0);
  const right = u - (u | 0);
  const upper = values[at] + right * (values[at + 1] - values[at]);
  return upper + (v - (v | 0)) * (values[at + NODES] + right * (values[at + NODES + 1] - values[at + NODES]) - upper);
}

function spread(values, u, v, amount) {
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
