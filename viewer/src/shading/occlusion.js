// Ambient occlusion from a map of heights round the focus, blurred by three radii. It costs a frame three lookups.
import * as THREE from "three";
import { FullScreenQuad } from "three/addons/postprocessing/Pass.js";

const PIXELS = 1024; // at most, and no finer than a metre
const MAX_SCALE = 1.4; // the map's side over the picture's, at most: blurring is much of a small frame's cost
const RADII = [2.5, 8, 26]; // metres
const CEILING = 9000; // metres over and under the focus

const HEIGHT_MATERIAL = new THREE.ShaderMaterial({
  uniforms: { level: { value: 0 } },
  vertexShader: `varying float height;
    void main() {
      vec4 point = vec4(position, 1.0);
      #ifdef USE_INSTANCING
        point = instanceMatrix * point;
      #endif
      point = modelMatrix * point;
      height = point.y;
      gl_Position = projectionMatrix * viewMatrix * point;
    }`,
  fragmentShader: `uniform float level; varying float height;
    void main() { gl_FragColor = vec4(vec3(height - level), 1.0); }`,
});

const BLUR = {
  vertexShader: "varying vec2 at; void main() { at = uv; gl_Position = vec4(position.xy, 0.0, 1.0); }",
  fragmentShader: `uniform sampler2D map; uniform vec2 direction; uniform vec3 radii; varying vec2 at;
    void main() {
      vec4 sum = vec4(0.0);
      for (float tap = -1.0; tap < 1.01; tap += 0.2) {
        vec2 step = direction * tap;
        sum += exp(-3.0 * tap * tap) * vec4(
          textureLod(map, at + step * radii.x, 0.0).x,
          textureLod(map, at + step * radii.y, 0.0).y,
          textureLod(map, at + step * radii.z, 0.0).z, 1.0);
      }
      gl_FragColor = sum / sum.w;
    }`,
};

export class AmbientOcclusion {
  #maps = [0, 1].map(() => new THREE.WebGLRenderTarget(PIXELS, PIXELS, { type: THREE.HalfFloatType }));
  #uniforms = { map: { value: null }, direction: { value: new THREE.Vector2() }, radii: { value: null } };
  #blur = new FullScreenQuad(new THREE.ShaderMaterial({ ...BLUR, uniforms: this.#uniforms, depthTest: false }));
  #drawnKey = "";

  constructor(renderer, sharedUniforms) {
    this.renderer = renderer;
    this.sharedUniforms = sharedUniforms;
  }

  /** Redraws the height map if the focus has moved far, or if `revision` says that the scene has changed. */
  update(scene, focus, viewRange, revision) {
    const side = 2 ** THREE.MathUtils.clamp(Math.ceil(Math.log2(viewRange)), 9, 13);
    const [x, z] = [focus.x, focus.z].map((value) => (Math.round((value * 8) / side) * side) / 8);
    const { width, height } = this.renderer.domElement;
    const pixels = Math.min(side, PIXELS, THREE.MathUtils.floorPowerOfTwo(MAX_SCALE * Math.sqrt(width * height)));
    if (this.#drawnKey === (this.#drawnKey = `${side} ${pixels} ${x} ${z} ${revision}`)) return;
    const level = Math.round(focus.y); // half floats are fine only near 0
    for (const map of this.#maps) map.setSize(pixels, pixels);
    const radii = this.sharedUniforms.blurRadii.value.fromArray(RADII.map((metres, step) => Math.max(metres, (side / pixels) * 2 ** step)));
    this.sharedUniforms.heightMapArea.value.set(x, z, side, level);
    this.sharedUniforms.heightMap.value = this.#maps[0].texture;
    this.#drawHeights(scene, x, z, side, level);
    this.#uniforms.radii.value = radii;
    for (const pass of [0, 1]) {
      this.#uniforms.map.value = this.#maps[pass].texture;
      this.#uniforms.direction.value.set(1 - pass, pass).multiplyScalar(1.4 / side);
      this.renderer.setRenderTarget(this.#maps[1 - pass]);
      this.#blur.render(this.renderer);
    }
    this.renderer.setRenderTarget(null);
  }

  #drawHeights(scene, x, z, side, level) {
    const camera = new THREE.OrthographicCamera(-side / 2, side / 2, side / 2, -side / 2, 0, 2 * CEILING);
    camera.position.set(x, level + CEILING, z);
    camera.rotation.x = -Math.PI / 2;
    camera.layers.set(OCCLUDER_LAYER);
    HEIGHT_MATERIAL.uniforms.level.value = level;
    scene.overrideMaterial = HEIGHT_MATERIAL;
    this.renderer.setRenderTarget(this.#maps[0]);
    this.renderer.render(scene, camera);
    scene.overrideMaterial = null;
  }
}

/** The three.js layer of the meshes that hide the sky. */
export const OCCLUDER_LAYER = 1;
