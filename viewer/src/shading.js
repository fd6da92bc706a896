// What the viewer adds to three.js's standard material: how much sky a point sees, and the lamps at night.
import * as THREE from "three";
import functions from "./shading.glsl";

const PASSING = `attribute float _feature_id_0, windowNumber;
  varying vec3 vPlace;
  flat varying float vFeature, vWindow;
  void passOn(vec4 place) {
    vWindow = 0.0;
    #ifdef USE_INSTANCING
      place = instanceMatrix * place;
      vWindow = float(gl_InstanceID);
    #elif defined(GLAZING)
      vWindow = windowNumber;
    #endif
    vPlace = (modelMatrix * place).xyz;
    vFeature = _feature_id_0;
  }`;

/** The uniforms that all materials share. */
export function sharedLight() {
  return {
    night: { value: 0 },
    fade: { value: new THREE.Vector2(1, 2) }, // the distances between which low detail takes over
    skyline: { value: null },
    skylineArea: { value: new THREE.Vector4(0, 0, 1, 0) }, // its middle's x and z, its side, and the height of 0
    skylineRadii: { value: new THREE.Vector3(1, 1, 1) },
  };
}

/** `bays` is how many windows a texture holds across and up. `colour` is GLSL that may change `diffuseColor`. */
export function shade(material, light, bays = [0, 0], colour = "") {
  material.customProgramCacheKey = () => `citygen ${colour}`;
  material.onBeforeCompile = (shader) => {
    Object.assign(shader.uniforms, light, { bays: { value: new THREE.Vector2(...bays) } }, material.userData.uniforms);
    shader.vertexShader = shader.vertexShader
      .replace("void main() {", `${PASSING}\n$&`)
      .replace("#include <fog_vertex>", "$&\npassOn(vec4(transformed, 1.0));");
    shader.fragmentShader = shader.fragmentShader
      .replace("void main() {", `${functions}\n$&`)
      .replace("#include <clipping_planes_fragment>", "$&\nchooseLevel();")
      .replace("#include <color_fragment>", `$&\n${colour}`)
      .replace("#include <alphatest_fragment>", "keepCover(diffuseColor.a);\n$&")
      .replace("#include <normal_fragment_maps>", "$&\nturnLeaf(normal);")
      .replace("#include <tonemapping_fragment>", "gl_FragColor.rgb = expose(gl_FragColor.rgb);")
      .replace("#include <aomap_fragment>", "lightCity(diffuseColor.rgb, nonPerturbedNormal, reflectedLight, totalEmissiveRadiance);");
  };
  return material;
}
