// A ground to stand the city on, and plates that mark the tiles that are not loaded.
import * as THREE from "three";
import { Hills } from "./hills.js";
import { Land } from "./land.js";
import { shade } from "./shading.js";
import { SOLID } from "./skyline.js";

const PAVING = `{
  vec2 pixel = fwidth(vPlace.xz);
  float size = max(pixel.x, pixel.y), near = smoothstep(0.6, 0.0, size);
  vec2 slab = vPlace.xz, joint = smoothstep(0.006 + pixel, vec2(0.0), 0.5 - abs(fract(slab) - 0.5)) / (1.0 + 25.0 * pixel);
  float tone = 0.04 * (smoothNoise(vPlace.xz / 90.0) - 0.5) + 0.04 * (smoothNoise(vPlace.xz / 11.0) - 0.5) * smoothstep(8.0, 1.0, size);
  diffuseColor.rgb *= 1.0 + tone + near * (0.12 * (scramble(vec3(slab, 5.0)) - 0.5) - 0.25 * max(joint.x, joint.y));
}`;
// Slopes are darker and greener, so that hills show even with the sun behind the camera.
const SLOPES = `
  diffuseColor.rgb *= mix(vec3(1.0), vec3(0.62, 0.68, 0.54), smoothstep(0.03, 0.55, length((vec4(normalize(vNormal), 0.0) * viewMatrix).xz)));`;
const PLATES = {
  ...{ color: "#5f6f86", transparent: true, opacity: 0.4, depthWrite: false },
  ...{ polygonOffset: true, polygonOffsetFactor: -2, polygonOffsetUnits: -8 },
};

export class Ground {
  group = new THREE.Group();
  #shape = null;
  #kind = null;

  constructor(light) {
    this.light = light;
    this.kind = "plain";
  }

  /** Whether its height differs from place to place. */
  get hasLevels() {
    return this.#kind !== "plain";
  }

  /** The build's own terrain, if it has one. */
  get land() {
    return this.#kind === "land" ? this.#shape : null;
  }

  /** "land" where the build has terrain, "hills" where its buildings stand at levels of their own, or else "plain". */
  set kind(kind) {
    if (this.#kind === (this.#kind = kind)) return;
    const hasLevels = kind === "hills";
    for (const { geometry, material } of this.group.children) [geometry, material, material.alphaMap].forEach((item) => item?.dispose());
    const material = shade(new THREE.MeshStandardMaterial({ color: "#92938f", roughness: 1 }), this.light, undefined, PAVING + (hasLevels ? SLOPES : ""));
    const surface = Object.assign(new THREE.Mesh(undefined, material), { receiveShadow: true, renderOrder: 1 });
    if (kind === "land") material.defines.WILD = "";
    surface.layers.enable(SOLID);
    const plates = new THREE.Mesh(undefined, new THREE.MeshBasicMaterial(PLATES));
    this.group.clear().add(surface, plates);
    this.#shape = new { land: Land, hills: Hills, plain: Plain }[kind](surface, plates, this.light);
  }

  get highest() {
    return this.#shape.highest;
  }

  get edition() {
    return this.#shape.edition;
  }

  /** At a place's x and z. Where there are caves, that of the floor for a point at this `height`. */
  heightAt(place, height) {
    return this.#shape.heightAt(place, height);
  }

  /** Lays the ground out to `reach` round a `focus` that is seen from `distance`. */
  follow(focus, distance, reach, tiles) {
    this.#shape.follow(focus, distance, reach, tiles);
  }

  mark(boxes) {
    this.#shape.mark(boxes);
  }
}

class Plain {
  highest = 0;
  edition = "";

  constructor(surface, plates) {
    Object.assign(this, { surface, plates });
    surface.geometry = new THREE.PlaneGeometry(2, 2, 32, 32).rotateX(-Math.PI / 2);
  }

  heightAt() {
    return 0;
  }

  follow(focus, distance, reach) {
    this.surface.position.set(focus.x, 0, focus.z);
    this.surface.scale.set(reach * 1.5, 1, reach * 1.5);
  }

  mark(boxes) {
    const corners = boxes.flatMap(({ min, max }) =>
      [[min, min], [min, max], [max, max], [min, min], [max, max], [max, min]].flatMap(([a, b]) => [a.x, 0, b.y]));
    this.plates.geometry.dispose();
    this.plates.geometry = new THREE.BufferGeometry().setAttribute("position", new THREE.Float32BufferAttribute(corners, 3));
  }
}
