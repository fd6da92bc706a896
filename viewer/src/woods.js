// Trees change level one by one, since a tile of them is wider than the ring in which their detail shows.
import * as THREE from "three";

const DETAILED_TRIANGLES = 2e6; // that the ring holds, where the trees are thickest
const [NEAREST, FARTHEST] = [60, 500]; // metres of its radius
const STRIDE = 4; // metres that the eye moves before the trees are sorted again

/** The distance within which trees show their detail, round the `eye`. */
export function detailedRadius(cells, eye) {
  const under = new THREE.Vector2(eye.x, eye.z);
  let thickest = 0;
  for (const { kind, box, triangles, side } of cells) {
    if (kind === "trees" && box?.distanceToPoint(under) < FARTHEST) thickest = Math.max(thickest, triangles / side ** 2);
  }
  return THREE.MathUtils.clamp(Math.sqrt(DETAILED_TRIANGLES / (Math.PI * thickest)), NEAREST, FARTHEST);
}

/** Shows each tree of a cell in one of its two levels. Merged trees change all at once. */
export function splitLevels(low, eye, radius) {
  const [fine, state] = [low.detailed, low.group.userData];
  const place = fine.group ? `${eye.clone().divideScalar(STRIDE).round().toArray()} ${radius} ${fine.group.id}` : "";
  if ((state.split ?? "") === (state.split = place)) return;
  const canSplit = [...fine.meshes, ...low.meshes].every((mesh) => mesh.isInstancedMesh);
  low.group.visible = !fine.group || canSplit;
  if (!canSplit) return;
  for (const mesh of fine.meshes) keep(mesh, eye, (metres) => metres < radius);
  for (const mesh of low.meshes) keep(mesh, eye, (metres) => !fine.group || metres >= radius);
}

/** Moves the wanted instances to the front, and draws only those. */
function keep(mesh, eye, wanted) {
  if (!mesh.boundingSphere) mesh.computeBoundingSphere(); // while it still has them all
  const own = [mesh.instanceMatrix, ...Object.values(mesh.geometry.attributes).filter((one) => one.isInstancedBufferAttribute)];
  const [local, foot] = [mesh.worldToLocal(eye.clone()), new THREE.Vector3()];
  let count = 0;
  for (let at = 0; at < mesh.instanceMatrix.count; at++) {
    if (!wanted(foot.fromArray(mesh.instanceMatrix.array, 16 * at + 12).distanceTo(local))) continue;
    if (at !== count) for (const attribute of own) swap(attribute, at, count);
    count++;
  }
  for (const one of [mesh, ...mesh.children]) one.count = count;
  mesh.visible = count > 0;
}

function swap(attribute, a, b) {
  const { array, itemSize } = attribute;
  const held = array.slice(a * itemSize, (a + 1) * itemSize);
  array.copyWithin(a * itemSize, b * itemSize, (b + 1) * itemSize).set(held, b * itemSize);
  attribute.needsUpdate = true;
}
