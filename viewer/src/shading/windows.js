// Tells the windows in a merged mesh of glass apart, so that each can have its own lamp.
import * as THREE from "three";

const GAP = 0.2; // metres of frame between the panes of one window
const LARGEST = 5.5; // a window's diagonal in metres, which divides a wall of glass into rooms

/** Adds the attribute `windowNumber`. A placed mesh's triangles are consecutive, so a window is a run of triangles that lie close together. */
export function numberWindows({ geometry }) {
  const { index, attributes: { position } } = geometry;
  const numbers = new Float32Array(position.count);
  const [whole, pane, joined] = [0, 1, 2].map(() => new THREE.Box3());
  const point = new THREE.Vector3();
  let number = 0;
  for (let first = 0; first < index.count; first += 3) {
    const corners = [index.getX(first), index.getX(first + 1), index.getX(first + 2)];
    pane.makeEmpty();
    for (const corner of corners) pane.expandByPoint(point.fromBufferAttribute(position, corner));
    const isAttached = number && corners.some((corner) => numbers[corner] === number);
    const fits = joined.copy(whole).union(pane).getSize(point).length() < LARGEST;
    if (isAttached || (fits && whole.expandByScalar(GAP).intersectsBox(pane))) whole.copy(joined);
    else (whole.copy(pane), number++);
    for (const corner of corners) numbers[corner] = number;
  }
  geometry.setAttribute("windowNumber", new THREE.BufferAttribute(numbers, 1));
}
