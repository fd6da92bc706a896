// What lies beyond a build's terrain: its cut sides, standing in the sea or on a plain, like a model on a table.
import * as THREE from "three";
import { shade } from "./shading.js";

const ON_EDGE = 0.02; // metres
const COASTAL = 0.2; // the share of the edge that must be water for the sea to go on beyond it
const RINGS = [0, 100, 400, 1600, 6400, 25e3, 1e5, 4e5, 3e6]; // metres from the edge; thin triangles lose their depth
const STRATA = `diffuseColor.rgb *= 0.8 + 0.25 * smoothNoise(vec2(0.002 * (vPlace.x + vPlace.z), vPlace.y / 9.0))
  + 0.15 * smoothNoise(vec2(0.01 * (vPlace.x + vPlace.z), vPlace.y / 1.7));`;

export const isWater = (mesh) => mesh.userData.worn.name.endsWith("water");

export class Surroundings {
  /** `surface` is the plain, and `sides` a mesh to fill. */
  constructor(surface, sides, light) {
    Object.assign(this, { surface, sides, paving: surface.material });
    sides.material.dispose();
    sides.material = shade(new THREE.MeshStandardMaterial({ color: "#6f6052", roughness: 1, defines: { WILD: "" } }), light, undefined, STRATA);
  }

  /** Round a `box` of land whose `meshes` are loaded. The plain also covers the `gaps`, which are boxes that are not. */
  lay(box, meshes, gaps, lowest) {
    const edges = meshes.flatMap((mesh) => edgesOn(box, mesh));
    const wet = edges.filter(({ mesh }) => isWater(mesh));
    const level = wet[0]?.from.y ?? edges.reduce((least, { from }) => Math.min(least, from.y), edges[0]?.from.y ?? lowest);
    const foot = (point) => point.clone().setY(level);
    const walls = edges.filter(({ from, to }) => Math.max(from.y, to.y) > level).flatMap(({ from, to }) => [to, from, foot(from), to, foot(from), foot(to)]);
    const around = (metres) => cornersOf(box.clone().expandByScalar(metres), level);
    const quads = RINGS.slice(1).flatMap((metres, ring) => {
      const [inner, outer] = [around(RINGS[ring]), around(metres)];
      return [0, 1, 2, 3].map((at) => [inner[at], outer[at], outer[(at + 1) % 4], inner[(at + 1) % 4]]);
    });
    fill(this.sides, walls);
    fill(this.surface, [...quads, ...gaps.map((gap) => cornersOf(gap, level))].flatMap(([a, b, c, d]) => [a, b, c, a, c, d]));
    const isSea = wet.reduce((sum, { from, to }) => sum + from.distanceTo(to), 0) > COASTAL * 2 * box.getSize(new THREE.Vector2()).manhattanLength();
    this.surface.material = isSea ? flood(this.surface.geometry, wet) : this.paving;
  }
}

/** Anticlockwise from above. */
const cornersOf = ({ min, max }, y) => [[min, min], [min, max], [max, max], [max, min]].map(([a, b]) => new THREE.Vector3(a.x, y, b.y));

function fill(mesh, corners) {
  mesh.geometry.dispose();
  mesh.geometry = new THREE.BufferGeometry().setFromPoints(corners);
  mesh.geometry.computeVertexNormals();
}

/** The sides of a mesh's triangles that lie on the box's edge, with the ground to their left. */
function edgesOn({ min, max }, mesh) {
  const { index, attributes: { position } } = mesh.geometry;
  const shift = mesh.getWorldPosition(new THREE.Vector3());
  const on = (at, edge) => Math.abs(at - edge) < ON_EDGE;
  const sides = new Uint8Array(position.count).map((_, vertex) => {
    const [x, z] = [position.getX(vertex) + shift.x, position.getZ(vertex) + shift.z];
    return on(x, min.x) | (on(x, max.x) << 1) | (on(z, min.y) << 2) | (on(z, max.y) << 3);
  });
  const [edges, point] = [[], (vertex) => new THREE.Vector3().fromBufferAttribute(position, vertex).add(shift)];
  for (let corner = 0; corner < index.count; corner++) {
    const [first, second] = [index.getX(corner), index.getX(corner % 3 === 2 ? corner - 2 : corner + 1)];
    if (sides[first] & sides[second]) edges.push({ mesh, first, second, from: point(first), to: point(second) });
  }
  return edges;
}

/** Gives a surface the waves of the water at the edge, and its middling colour. Returns that water's material. */
function flood(geometry, wet) {
  const tint = ({ mesh, first }) => new THREE.Vector4().fromBufferAttribute(mesh.userData.tints, first);
  const middling = wet.toSorted((a, b) => tint(a).y - tint(b).y)[wet.length >> 1];
  const { mesh, first, second, from, to } = middling;
  const uvAt = (vertex) => new THREE.Vector2().fromBufferAttribute(mesh.geometry.attributes.uv, vertex);
  const scale = uvAt(first).distanceTo(uvAt(second)) / from.distanceTo(to);
  const { position } = geometry.attributes;
  const each = (size, values) => new THREE.Float32BufferAttribute(Array.from({ length: position.count }, (_, at) => values(at)).flat(), size);
  geometry.setAttribute("uv", each(2, (at) => [scale * position.getX(at), scale * position.getZ(at)]));
  geometry.setAttribute("color", each(4, () => tint(middling).toArray()));
  return mesh.userData.worn;
}
