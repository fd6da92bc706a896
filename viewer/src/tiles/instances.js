// Levels of detail for instanced kinds, such as trees. Each instance changes level alone, since a tile is wider
// than the circle in which full detail shows.
import * as THREE from "three";

const DETAILED_TRIANGLES = 2e6; // in that circle, where the instances are densest
const [NEAREST, FARTHEST] = [60, 500]; // limits of the circle's radius, in metres
const STRIDE = 4; // metres that the eye moves before the instances are sorted again

/** The distance from `eye`, in metres, within which instances show in full detail. */
export function detailedRadius(cells, eye) {
  const belowEye = new THREE.Vector2(eye.x, eye.z);
  let densest = 0;
  for (const { traits, box, triangles, side } of cells) {
    if (traits.instanced && box?.distanceToPoint(belowEye) < FARTHEST) densest = Math.max(densest, triangles / side ** 2);
  }
  return THREE.MathUtils.clamp(Math.sqrt(DETAILED_TRIANGLES / (Math.PI * densest)), NEAREST, FARTHEST);
}

/** Shows each instance of a cell in full detail within `radius` of `eye`, and from the `low` level beyond. Merged meshes change as a whole. */
export function assignInstanceLevels(low, eye, radius) {
  const [fine, state] = [low.detailed, low.group.userData];
  const key = fine.group ? `${eye.clone().divideScalar(STRIDE).round().toArray()} ${radius} ${fine.group.id}` : "";
  if ((state.split ?? "") === (state.split = key)) return;
  const canSplit = [...fine.meshes, ...low.meshes].every((mesh) => mesh.isInstancedMesh);
  low.group.visible = !fine.group || canSplit;
  if (!canSplit) return;
  for (const mesh of fine.meshes) drawOnly(mesh, eye, (metres) => metres < radius);
  for (const mesh of low.meshes) drawOnly(mesh, eye, (metres) => !fine.group || metres >= radius);
}

/** Moves the wanted instances to the front, and draws only those. */
function drawOnly(mesh, eye, wanted) {
  if (!mesh.boundingSphere) mesh.computeBoundingSphere(); // before `count` leaves instances out
  const own = [mesh.instanceMatrix, ...Object.values(mesh.geometry.attributes).filter((one) => one.isInstancedBufferAttribute)];
  const [local, position] = [mesh.worldToLocal(eye.clone()), new THREE.Vector3()];
  let count = 0;
  for (let at = 0; at < mesh.instanceMatrix.count; at++) {
    if (!wanted(position.fromArray(mesh.instanceMatrix.array, 16 * at + 12).distanceTo(local))) continue;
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
