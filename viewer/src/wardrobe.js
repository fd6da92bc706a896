// Materials and textures, made once and shared by all the tiles that wear them.
import * as THREE from "three";
import { shade } from "./shading.js";

const HALVED_FROM = 1024; // relief and roughness this large are held at half size, which halves a city's memory
const ANISOTROPY = 8;

export class Wardrobe {
  #items = new Map(); // by key: { made: a promise of a material or texture, wearers: a set }

  constructor(source, light) {
    this.source = source;
    this.light = light;
  }

  /** A tile's materials, in its file's order. They live until all their wearers are released. */
  dress(wearer, parser, city) {
    const images = (parser.json.images ?? []).map((image) => {
      const path = image.uri ? decodeURIComponent(image.uri).replace(/^\.\.\//, "") : null;
      const read = () => (path ? this.source.bytes(`file/${path}`) : parser.getDependency("bufferView", image.bufferView));
      return { read, key: path ? `${path} ${city.textures[path]}` : `${wearer.object} ${image.name} ${wearer.atlas ?? city.texturesDigest}` };
    });
    const imageOf = (slot) => slot && images[parser.json.textures[slot.index].source];
    return Promise.all((parser.json.materials ?? []).map((one) => this.#material(wearer, one, imageOf, city)));
  }

  release(wearer) {
    for (const [key, { made, wearers }] of this.#items) {
      if (!wearers.delete(wearer) || wearers.size) continue;
      this.#items.delete(key);
      made.then((item) => (item.dispose(), item.image?.close()), () => {});
    }
  }

  #share(wearer, key, make) {
    if (!this.#items.has(key)) this.#items.set(key, { made: make(), wearers: new Set() });
    this.#items.get(key).wearers.add(wearer);
    return this.#items.get(key).made;
  }

  #material(wearer, definition, imageOf, city) {
    const surface = definition.pbrMetallicRoughness ?? {};
    const slots = [surface.baseColorTexture, definition.emissiveTexture, definition.normalTexture, surface.metallicRoughnessTexture];
    const images = slots.map(imageOf);
    const textures = images.map((image, slot) => image && this.#texture(wearer, image, slot < 2));
    const { baseColorFactor = [1, 1, 1], metallicFactor = 1, roughnessFactor = 1 } = surface;
    const { bays, fades, kind } = city.objects.find(({ name }) => name === wearer.object);
    const cutoff = definition.alphaMode === "MASK" ? (definition.alphaCutoff ?? 0.5) : 0;
    const looks = [definition.name, baseColorFactor, metallicFactor, roughnessFactor, bays, fades, kind, cutoff, definition.doubleSided];
    return this.#share(wearer, JSON.stringify([looks, images.map((image) => image?.key)]), async () => {
      const [map = null, emissiveMap = null, normalMap = null, roughnessMap = null] = await Promise.all(textures);
      const material = new THREE.MeshStandardMaterial({
        name: definition.name,
        color: new THREE.Color().fromArray(baseColorFactor),
        emissive: new THREE.Color().fromArray(definition.emissiveFactor ?? [0, 0, 0]),
        metalness: metallicFactor,
        roughness: roughnessFactor,
        ...{ map, emissiveMap, normalMap, roughnessMap, metalnessMap: roughnessMap },
        normalScale: new THREE.Vector2(1, -1), // glTF's convention, where there are no tangents
        vertexColors: true,
        alphaTest: cutoff,
        side: definition.doubleSided ? THREE.DoubleSide : THREE.FrontSide,
      });
      if (kind !== "buildings") material.defines.WILD = "";
      if (kind === "trees" && definition.doubleSided) material.defines.FOLIAGE = "";
      if (isGlazing(definition.name)) material.defines.GLAZING = "";
      if (fades) material.defines[wearer.atlas ? "LOW" : "FADES"] = "";
      if (wearer.atlas) material.userData.uniforms = { isAlone: { value: true } };
      return shade(material, this.light, bays[shellType(definition.name)]);
    });
  }

  #texture(wearer, { key, read }, isColour) {
    return this.#share(wearer, `${key} ${isColour}`, async () => {
      const raw = { premultiplyAlpha: "none", colorSpaceConversion: "none" };
      const whole = await createImageBitmap(new Blob([await read()]), raw);
      const halved = !isColour && whole.width >= HALVED_FROM;
      const image = halved ? await createImageBitmap(whole, { ...raw, resizeWidth: whole.width >> 1 }) : whole;
      if (halved) whole.close();
      return Object.assign(new THREE.Texture(image), {
        flipY: false,
        wrapS: THREE.RepeatWrapping,
        wrapT: THREE.RepeatWrapping,
        colorSpace: isColour ? THREE.SRGBColorSpace : THREE.NoColorSpace,
        anisotropy: isColour ? ANISOTROPY : 1,
        needsUpdate: true,
      });
    });
  }
}

export const SHELL_TYPES = {
  lower: ["", "lower, with openings"],
  lowerBlank: ["_level_1_blank", "lower, blank"],
  upper: ["_level_2_complex", "upper, with openings"],
  upperBlank: ["_level_2_blank", "upper, blank"],
  roof: ["_roof", "roof"],
};

/** Whether a material is the kit's, an atlas, or from a user's mesh: those end in a digest (citygen/facades/mesh_files). */
export const isModelled = (materialName) => /^kit_|_mesh_[0-9a-f]{8}$|_LOD$/.test(materialName);

export const isGlazing = (materialName) => isModelled(materialName) && /glass(?!.*_LOD$)/i.test(materialName);

/** A key of SHELL_TYPES, or null for a mesh's material. */
export function shellType(materialName) {
  if (isModelled(materialName)) return null;
  return Object.keys(SHELL_TYPES).findLast((type) => materialName.endsWith(SHELL_TYPES[type][0]));
}
