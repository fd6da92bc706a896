// Where the camera goes to show the city, a place or a building.
import * as THREE from "three";
import { EYE } from "./rig.js";
import { findStandpoint } from "./standpoint.js";

const AIR_PITCH = 0.5;
const TOP_MARGIN = 1.1;
const [OF_CITY, OF_LAND] = [0.21, 0.3]; // of the area's diagonal that half the picture's height takes in
const STREET_RISE = 0.16; // radians that the eye looks up from the ground's slope
const STREET_AHEAD = 50; // metres over which that slope is taken

/** The part of the plan, in x and z, that a view opens on. */
export function openingArea({ opening, origin: [x, y] }) {
  const [west, south, east, north] = opening ?? [x - 100, y - 100, x + 100, y + 100];
  return new THREE.Box2(new THREE.Vector2(west - x, y - north), new THREE.Vector2(east - x, y - south));
}

/**
 * Points a camera at `area`, or at the `subject` (a selection) if there is one.
 * Without a `bearing` it looks with the sun over one shoulder, and without a `distance` it takes in the whole.
 */
export function frame({ rig, ground, tiles, city, sunBearing, north }, mode, { area, subject, bearing, distance, pitch = AIR_PITCH }) {
  const box = subject?.box ?? new THREE.Box3(...[area.min, area.max].map(({ x, y }) => new THREE.Vector3(x, 0, y)));
  const [middle, size] = [box.getCenter(new THREE.Vector3()), box.getSize(new THREE.Vector3())];
  ground.follow(middle, 0, rig.reach, tiles);
  if (!subject) middle.y = ground.heightAt(middle);
  if (mode === "street") {
    distance ??= Math.max(14, 0.7 * Math.hypot(size.x, size.z), (subject?.cell?.kind === "trees" ? 1.8 : 1.3) * size.y) + 0.35 * Math.min(size.x, size.z);
    const spot = findStandpoint(tiles.loaded, ground, middle, { subject, bearing, distance, sun: sunBearing });
    const eye = new THREE.Vector3(spot.x, ground.heightAt(spot) + EYE, spot.z);
    const metres = subject ? Math.hypot(middle.x - eye.x, middle.z - eye.z) : STREET_AHEAD;
    const ahead = { x: eye.x + metres * Math.sin(spot.bearing), z: eye.z - metres * Math.cos(spot.bearing) };
    const least = STREET_RISE + Math.atan2(ground.heightAt(ahead) + EYE - eye.y, metres);
    rig.place(mode, eye, spot.bearing, -Math.max(subject ? Math.atan2(middle.y - eye.y, metres) : least, least));
  } else if (mode === "top") {
    const half = Math.max(size.z, size.x / Math.max(1, rig.camera.aspect), 30) / 2;
    rig.place(mode, middle, bearing ?? north, 0, distance ?? rig.distanceFor(mode, half * TOP_MARGIN * (subject ? 1.6 : 1)), !subject);
  } else {
    const share = ground.land && !city.cells.some(({ buildings }) => buildings) ? OF_LAND : OF_CITY;
    const radius = subject ? 0.62 * size.length() + 4 : share * size.length() + 14;
    bearing ??= sunBearing + 1.85;
    const lead = subject ? 0 : 0.08 * size.length(); // what is near looks larger, so it needs more of the picture
    middle.add(new THREE.Vector3(-Math.sin(bearing), 0, Math.cos(bearing)).multiplyScalar(lead));
    rig.place(mode, middle, bearing, pitch, distance ?? rig.distanceFor(mode, radius), !subject);
  }
}
