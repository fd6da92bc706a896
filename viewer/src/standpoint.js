// Finds a place in the street with something to see, on a plan of what stands round about.
import { CROWN, OPEN, OTHER, SIDE, SUBJECT, drawHeights, drawPlan, pixelAt } from "./plan.js";
import { EYE } from "./rig.js";

const SIGHT = 220;
const WAYS = 48;
const FAN = 5; // ways to each side of the middle that a picture takes in
const CLEARANCE = 3.5;
const HIDDEN = 2; // a wall is out of sight if a crest hides this many metres of its foot
const [CRAMPED, UNDER_CROWN, WET] = [20, 40, 80]; // what a place loses by each, so that it serves only if there is no better
const BANK = 0.45; // ground that rises this steeply from the eye ends the view

/**
 * Returns x, z and a bearing. With a `subject` (a selection) that is in view, from about `distance`.
 * Given a `bearing`, only the place is chosen. `sun` is the sun's bearing: lit fronts are preferred.
 */
export function findStandpoint(cells, ground, middle, { subject, bearing, distance, sun }) {
  if (ground.land && !subject) middle = nearestDry(ground.land, middle);
  const plan = drawPlan(cells, middle, subject);
  const heights = ground.hasLevels ? drawHeights(ground, middle) : null;
  const bearings = Array.from({ length: WAYS }, (_, way) => (bearing ?? 0) + (2 * Math.PI * way) / WAYS);
  const range = subject ? Math.min(1.3 * distance + 20, SIDE / 2 - 10) : 120;
  let best = { score: -Infinity, x: middle.x, z: middle.z + range, bearing: bearing ?? 0 };
  for (let z = -range; z <= range; z += range / 22) {
    for (let x = -range; x <= range; x += range / 22) {
      const here = plan[pixelAt(x, z)];
      if (here === OTHER || here === SUBJECT) continue;
      const sights = bearings.map((way) => cast(plan, heights, x, z, way, subject ? 2 * range : SIGHT));
      const isWet = ground.land?.isDry({ x: middle.x + x, z: middle.z + z }) === false;
      const faults = CRAMPED * sights.some(({ metres }) => metres < CLEARANCE) + UNDER_CROWN * (here === CROWN) + WET * isWet;
      const steepness = heights ? Math.hypot(...[1, SIDE].map((step) => heights[pixelAt(x, z) + step] - heights[pixelAt(x, z)])) : 0;
      const toward = Math.atan2(-x, z);
      for (let way = 0; way < (bearing === undefined ? WAYS : 1); way++) {
        const fan = Array.from({ length: 2 * FAN + 1 }, (_, step) => sights[(way + step - FAN + WAYS) % WAYS]);
        const worth = subject
          ? portrait(fan) + 4 * Math.cos(bearings[way] - toward) - 2 * Math.abs(Math.log(Math.hypot(x, z) / distance))
          : vista(fan) - Math.hypot(x, z) / 200;
        const score = worth - faults - 4 * steepness - 0.2 * Math.cos(bearings[way] - sun);
        if (score > best.score) best = { score, x: middle.x + x, z: middle.z + z, bearing: subject ? (bearing ?? toward) : bearings[way] };
      }
    }
  }
  return best;
}

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** The subject in the middle, and nothing close before it. */
const portrait = (fan) =>
  1.5 * (fan[FAN].hit === SUBJECT) + 3 * mean(fan.map(({ hit, metres }) => (hit === SUBJECT ? 1 : hit !== OPEN && metres < 25 ? -1 : 0)));

/** A long view between fronts that are neither close nor far. */
const vista = (fan) =>
  1.5 * Math.min(fan[FAN].metres, 140) / 140 + 3 * mean(fan.map(({ hit, metres }) => (hit ? (hit === CROWN ? 0.5 : 1) * Math.exp(-(Math.log(metres / 24) ** 2)) : -0.3)));

function cast(plan, heights, x, z, bearing, most) {
  const eye = heights && heights[pixelAt(x, z)] + EYE;
  let crest = -Infinity; // the steepest that the ground has risen from the eye
  const [east, south] = [Math.sin(bearing), -Math.cos(bearing)];
  for (let metres = 1; metres < most; metres += 1.5) {
    const [hereX, hereZ] = [x + east * metres, z + south * metres];
    if (Math.max(Math.abs(hereX), Math.abs(hereZ)) >= SIDE / 2) break;
    const pixel = pixelAt(hereX, hereZ);
    if (heights) crest = Math.max(crest, (heights[pixel] - eye) / metres);
    if (crest > BANK && !plan[pixel]) return { hit: OPEN, metres };
    const hit = plan[pixel];
    if (hit && heights && heights[pixel] + HIDDEN < eye + crest * metres) break;
    if (hit) return { hit, metres };
  }
  return { hit: OPEN, metres: most };
}

/** On a spiral from the place. */
function nearestDry(land, place) {
  for (let turn = 0, metres = 0; metres < land.spanFrom(place); metres = 40 * Math.sqrt(++turn)) {
    const there = { x: place.x + metres * Math.cos(2.4 * turn), y: 0, z: place.z + metres * Math.sin(2.4 * turn) };
    if (land.isDry(there)) return there;
  }
  return place;
}
