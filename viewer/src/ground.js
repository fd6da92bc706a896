// A plain ground to stand the city on, and plates that mark the tiles that are not loaded.
import * as THREE from "three";
import { shade } from "./shading.js";
import { SOLID } from "./skyline.js";

const PAVING = `{
  vec2 pixel = fwidth(vPlace.xz);
  float size = max(pixel.x, pixel.y), near = smoothstep(0.6, 0.0, size);
  vec2 slab = vPlace.xz, joint = smoothstep(0.006 + pixel, vec2(0.0), 0.5 - abs(fract(slab) - 0.5)) / (1.0 + 25.0 * pixel);
  float tone = 0.04 * (smoothNoise(vPlace.xz / 90.0) - 0.5) + 0.04 * (smoothNoise(vPlace.xz / 11.0) - 0.5) * smoothstep(8.0, 1.0, size);
  diffuseColor.rgb *= 1.0 + tone + near * (0.12 * (scramble(vec3(slab, 5.0)) - 0.5) - 0.25 * max(joint.x, joint.y));
}`;

export class Ground {
  group = new THREE.Group();
  #plates = new THREE.Mesh(undefined, new THREE.MeshBasicMaterial({ color: "#5f6f86", transparent: true, opacity: 0.4, depthWrite: false }));

  constructor(light) {
    const material = shade(new THREE.MeshStandardMaterial({ color: "#92938f", roughness: 1 }), light, undefined, PAVING);
    this.surface = new THREE.Mesh(new THREE.PlaneGeometry(2, 2, 32, 32).rotateX(-Math.PI / 2), material);
    Object.assign(this.surface, { receiveShadow: true, renderOrder: 1 });
    this.surface.layers.enable(SOLID);
    Object.assign(this.#plates.material, { polygonOffset: true, polygonOffsetFactor: -2, polygonOffsetUnits: -8 });
    this.group.add(this.surface, this.#plates);
  }

  heightAt() {
    return 0;
  }

  follow(focus, reach) {
    this.surface.position.set(focus.x, 0, focus.z);
    this.surface.scale.set(reach * 1.5, 1, reach * 1.5);
  }

  mark(boxes) {
    const corners = boxes.flatMap(({ min, max }) =>
      [[min, min], [min, max], [max, max], [min, min], [max, max], [max, min]].flatMap(([a, b]) => [a.x, 0, b.y]));
    this.#plates.geometry.dispose();
    this.#plates.geometry = new THREE.BufferGeometry().setAttribute("position", new THREE.Float32BufferAttribute(corners, 3));
  }
}
