// What the viewer adds to three.js's standard material: how much sky a point sees, and the lamps at night.
import * as THREE from "three";
import functions from "./shading.glsl";

/** The uniforms that all materials share. */
export function sharedLight() {
  return {
    night: { value: 0 },
    skyline: { value: null },
    skylineArea: { value: new THREE.Vector4(0, 0, 1, 0) }, // its middle's x and z, its side, and the height of 0
    skylineRadii: { value: new THREE.Vector3(1, 1, 1) },
  };
}

/** `bays` is how many windows a texture holds across and up. `colour` is GLSL that may change `diffuseColor`. */
export function shade(material, light, bays = [0, 0], colour = "") {
  material.customProgramCacheKey = () => `citygen ${colour}`;
  material.onBeforeCompile = (shader) => {
    Object.assign(shader.uniforms, light, { bays: { value: new THREE.Vector2(...bays) } });
    shader.vertexShader = shader.vertexShader
      .replace("void main() {", "attribute float _feature_id_0; varying vec3 vPlace; flat varying float vFeature;\n$&")
      .replace("#include <fog_vertex>", "$&\nvPlace = (modelMatrix * vec4(transformed, 1.0)).xyz; vFeature = _feature_id_0;");
    shader.fragmentShader = shader.fragmentShader
      .replace("void main() {", `${functions}\n$&`)
      .replace("#include <color_fragment>", `$&\n${colour}`)
      .replace("#include <tonemapping_fragment>", "gl_FragColor.rgb = expose(gl_FragColor.rgb);")
      .replace("#include <aomap_fragment>", "lightCity(diffuseColor.rgb, nonPerturbedNormal, reflectedLight, totalEmissiveRadiance);");
  };
  return material;
}
