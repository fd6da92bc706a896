// A plan of what stands round a place, and of its heights, with a pixel to the metre.
import * as THREE from "three";
import { eachTriangle } from "./features.js";
import { isModelled } from "./wardrobe.js";

export const SIDE = 640;
export const [OPEN, OTHER, SUBJECT, CROWN] = [0, 1, 2, 3];
const [SLIVER, TRIM] = [0.005, 0.5]; // square metres under which a shell's triangle, and a mesh's, is no roof
const SAMPLED = 4; // metres between the heights that are read

/** From metres off the middle. */
export const pixelAt = (x, z) => Math.floor(z + SIDE / 2) * SIDE + Math.floor(x + SIDE / 2);

export function drawHeights(ground, middle) {
  const [left, top] = [middle.x - SIDE / 2 + 0.5, middle.z - SIDE / 2 + 0.5];
  const nodes = SIDE / SAMPLED + 1;
  const read = new Float32Array(nodes * nodes).map((_, node) => ground.heightAt({ x: left + SAMPLED * (node % nodes), z: top + SAMPLED * Math.floor(node / nodes) }));
  const { lerp } = THREE.MathUtils;
  return new Float32Array(SIDE * SIDE).map((_, pixel) => {
    const [u, v] = [(pixel % SIDE) / SAMPLED, Math.floor(pixel / SIDE) / SAMPLED];
    const node = Math.floor(v) * nodes + Math.floor(u);
    return lerp(lerp(read[node], read[node + 1], u % 1), lerp(read[node + nodes], read[node + nodes + 1], u % 1), v % 1);
  });
}

/** Whether an instance's outward axis is the upright one, as on a roof. Those on walls add nothing to a plan. */
const liesFlat = ({ elements }) => elements[9] > 0.5;

export function drawPlan(cells, middle, subject) {
  const pen = new OffscreenCanvas(SIDE, SIDE).getContext("2d", { willReadFrequently: true });
  pen.translate(SIDE / 2 - middle.x, SIDE / 2 - middle.z);
  const here = new THREE.Vector2(middle.x, middle.z);
  const near = (wanted) => cells.filter(({ box, kind }) => kind === wanted && box.distanceToPoint(here) < SIDE);
  const isSubject = (cell, feature) => cell === subject?.cell && subject.features.has(feature);
  for (const cell of near("buildings")) {
    for (const mesh of cell.meshes) {
      const least = 2 * (isModelled(mesh.userData.worn.name) ? TRIM : SLIVER);
      eachTriangle(mesh, (a, b, c, feature) => {
        const facesUp = (b.z - a.z) * (c.x - a.x) - (b.x - a.x) * (c.z - a.z) > least;
        if (!facesUp || Math.hypot(a.x - middle.x, a.z - middle.z) > SIDE) return;
        pen.fillStyle = isSubject(cell, feature) ? "red" : "lime";
        pen.beginPath();
        for (const corner of [a, b, c]) pen.lineTo(corner.x, corner.z);
        pen.fill();
      }, (_, placement) => !placement || liesFlat(placement));
    }
  }
  const { data } = pen.getImageData(0, 0, SIDE, SIDE);
  const plan = Uint8Array.from({ length: SIDE * SIDE }, (_, pixel) => (data[4 * pixel + 3] < 64 ? OPEN : data[4 * pixel] > 127 ? SUBJECT : OTHER));
  for (const cell of near("trees")) for (const mesh of cell.meshes) drawCrowns(plan, mesh, middle, (feature) => isSubject(cell, feature));
  return plan;
}

/** An instanced tree is a disc, and a merged one its vertices. */
function drawCrowns(plan, mesh, middle, isSubject) {
  const { position, _feature_id_0: ids } = mesh.geometry.attributes;
  const [place, placement] = [new THREE.Vector3(), new THREE.Matrix4()];
  const { min, max } = mesh.geometry.boundingBox;
  for (let at = 0; at < ids.count; at++) {
    let radius = 1;
    if (mesh.isInstancedMesh) {
      mesh.getMatrixAt(at, placement);
      place.setFromMatrixPosition(placement);
      radius += (placement.getMaxScaleOnAxis() * (max.x - min.x + max.z - min.z)) / 4;
    } else place.fromBufferAttribute(position, at);
    const { x, z } = place.applyMatrix4(mesh.matrixWorld).sub(middle);
    if (Math.max(Math.abs(x), Math.abs(z)) + radius >= SIDE / 2) continue;
    const mark = isSubject(ids.getX(at)) ? SUBJECT : CROWN;
    for (let down = -radius; down <= radius; down++) {
      const half = Math.sqrt(Math.max(0, radius ** 2 - down ** 2));
      for (let pixel = pixelAt(x - half, z + down); pixel <= pixelAt(x + half, z + down); pixel++) plan[pixel] ||= mark;
    }
  }
}
