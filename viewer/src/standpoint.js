// Finds a place in the street with something to see, on a plan of what stands round about.
import * as THREE from "three";
import { eachTriangle } from "./features.js";
import { EYE } from "./rig.js";
import { isModelled } from "./wardrobe.js";

const SIDE = 640; // of the plan, in metres and pixels
const SIGHT = 220;
const WAYS = 48;
const FAN = 5; // ways to each side of the middle that a picture takes in
const CLEARANCE = 3.5;
const HIDDEN = 2; // a wall is out of sight if a crest hides this many metres of its foot
const [SLIVER, TRIM] = [0.005, 0.5]; // square metres under which a shell's triangle, and a mesh's, is no roof
const [OPEN, OTHER, SUBJECT] = [0, 1, 2];

/**
 * Returns x, z and a bearing. With a `subject` (a selection) that is in view, from about `distance`.
 * Given a `bearing`, only the place is chosen. `sun` is the sun's bearing: lit fronts are preferred.
 */
export function findStandpoint(cells, ground, middle, { subject, bearing, distance, sun }) {
  const plan = drawPlan(cells, middle, subject);
  const heights = ground.hasLevels ? drawHeights(ground, middle) : null;
  const bearings = Array.from({ length: WAYS }, (_, way) => (bearing ?? 0) + (2 * Math.PI * way) / WAYS);
  const range = subject ? Math.min(1.3 * distance + 20, SIDE / 2 - 10) : 120;
  let best = { score: -Infinity, x: middle.x, z: middle.z + range, bearing: bearing ?? 0 };
  for (let z = -range; z <= range; z += range / 22) {
    for (let x = -range; x <= range; x += range / 22) {
      if (plan[pixelAt(x, z)]) continue;
      const sights = bearings.map((way) => cast(plan, heights, x, z, way, subject ? 2 * range : SIGHT));
      if (sights.some(({ metres }) => metres < CLEARANCE)) continue;
      const steepness = heights ? Math.hypot(...[1, SIDE].map((step) => heights[pixelAt(x, z) + step] - heights[pixelAt(x, z)])) : 0;
      const toward = Math.atan2(-x, z);
      for (let way = 0; way < (bearing === undefined ? WAYS : 1); way++) {
        const fan = Array.from({ length: 2 * FAN + 1 }, (_, step) => sights[(way + step - FAN + WAYS) % WAYS]);
        const worth = subject
          ? portrait(fan) + 4 * Math.cos(bearings[way] - toward) - 2 * Math.abs(Math.log(Math.hypot(x, z) / distance))
          : vista(fan) - Math.hypot(x, z) / 200;
        const score = worth - 4 * steepness - 0.2 * Math.cos(bearings[way] - sun);
        if (score > best.score) best = { score, x: middle.x + x, z: middle.z + z, bearing: subject ? (bearing ?? toward) : bearings[way] };
      }
    }
  }
  return best;
}

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** The subject in the middle, and nothing close before it. */
const portrait = (fan) =>
  1.5 * (fan[FAN].hit === SUBJECT) + 3 * mean(fan.map(({ hit, metres }) => (hit === SUBJECT ? 1 : hit === OTHER && metres < 25 ? -1 : 0)));

/** A long view between fronts that are neither close nor far. */
const vista = (fan) =>
  1.5 * Math.min(fan[FAN].metres, 140) / 140 + 3 * mean(fan.map(({ hit, metres }) => (hit ? Math.exp(-(Math.log(metres / 24) ** 2)) : -0.3)));

const pixelAt = (x, z) => Math.floor(z + SIDE / 2) * SIDE + Math.floor(x + SIDE / 2);

function cast(plan, heights, x, z, bearing, most) {
  const eye = heights && heights[pixelAt(x, z)] + EYE;
  let crest = -Infinity; // the steepest that the ground has risen from the eye
  const [east, south] = [Math.sin(bearing), -Math.cos(bearing)];
  for (let metres = 1; metres < most; metres += 1.5) {
    const [hereX, hereZ] = [x + east * metres, z + south * metres];
    if (Math.max(Math.abs(hereX), Math.abs(hereZ)) >= SIDE / 2) break;
    const pixel = pixelAt(hereX, hereZ);
    if (heights) crest = Math.max(crest, (heights[pixel] - eye) / metres);
    const hit = plan[pixel];
    if (hit && heights && heights[pixel] + HIDDEN < eye + crest * metres) break;
    if (hit) return { hit, metres };
  }
  return { hit: OPEN, metres: most };
}

function drawHeights(ground, middle) {
  const [left, top] = [middle.x - SIDE / 2 + 0.5, middle.z - SIDE / 2 + 0.5];
  return new Float32Array(SIDE * SIDE).map((_, pixel) => ground.heightAt({ x: left + (pixel % SIDE), z: top + Math.floor(pixel / SIDE) }));
}

/** Whether an instance's outward axis is the upright one, as on a roof. Those on walls add nothing to a plan. */
const liesFlat = ({ elements }) => elements[9] > 0.5;

function drawPlan(cells, middle, subject) {
  const pen = new OffscreenCanvas(SIDE, SIDE).getContext("2d", { willReadFrequently: true });
  pen.translate(SIDE / 2 - middle.x, SIDE / 2 - middle.z);
  const here = new THREE.Vector2(middle.x, middle.z);
  for (const cell of cells.filter(({ box, kind }) => kind === "buildings" && box.distanceToPoint(here) < SIDE)) {
    for (const mesh of cell.meshes) {
      const least = 2 * (isModelled(mesh.userData.worn.name) ? TRIM : SLIVER);
      eachTriangle(mesh, (a, b, c, feature) => {
        const facesUp = (b.z - a.z) * (c.x - a.x) - (b.x - a.x) * (c.z - a.z) > least;
        if (!facesUp || Math.hypot(a.x - middle.x, a.z - middle.z) > SIDE) return;
        pen.fillStyle = cell === subject?.cell && subject.features.has(feature) ? "red" : "lime";
        pen.beginPath();
        for (const corner of [a, b, c]) pen.lineTo(corner.x, corner.z);
        pen.fill();
      }, (_, placement) => !placement || liesFlat(placement));
    }
  }
  const { data } = pen.getImageData(0, 0, SIDE, SIDE);
  return Uint8Array.from({ length: SIDE * SIDE }, (_, pixel) => (data[4 * pixel + 3] < 64 ? OPEN : data[4 * pixel] > 127 ? SUBJECT : OTHER));
}
