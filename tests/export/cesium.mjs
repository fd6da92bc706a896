// CesiumJS on a bare ellipsoid, which needs no server of Cesium's. Places are [longitude, latitude, height].
import { Cartesian2, Cartesian3, Cartographic, Math as Angles } from "@cesium/core";
import { Cesium3DTileset, CesiumWidget } from "@cesium/engine";

const PATIENCE = 120_000; // milliseconds

const widget = new CesiumWidget(document.body, {
  baseLayer: false, globe: false, skyBox: false, skyAtmosphere: false, msaaSamples: 1, useDefaultRenderLoop: false,
});
const { scene, camera, canvas } = widget;
let tileset;

async function load(url) {
  scene.primitives.removeAll();
  const eager = { cullRequestsWhileMoving: false, foveatedTimeDelay: 0 }; // or it seems loaded just after a jump
  tileset = scene.primitives.add(await Cesium3DTileset.fromUrl(url, { showCreditsOnScreen: true, ...eager }));
  tileset.tileFailed.addEventListener(({ url, message }) => console.error(url, message));
}

// What the middle of the picture shows, once all has loaded. The angles are in degrees.
async function look(place, heading, pitch) {
  const orientation = { heading: Angles.toRadians(heading), pitch: Angles.toRadians(pitch), roll: 0 };
  camera.setView({ destination: Cartesian3.fromDegrees(...place), orientation });
  const deadline = Date.now() + PATIENCE;
  for (let settled = 0; settled < 2; settled = tileset.tilesLoaded ? settled + 1 : 0) {
    if (Date.now() > deadline) throw new Error("the tiles never finished loading");
    widget.render();
    await new Promise((resume) => setTimeout(resume, 20));
  }
  const middle = new Cartesian2(canvas.clientWidth / 2, canvas.clientHeight / 2);
  const feature = scene.pick(middle, 1, 1);
  if (!feature) return null;
  const { longitude, latitude, height } = Cartographic.fromCartesian(scene.pickPosition(middle));
  return {
    file: new URL(feature.content.url).pathname,
    properties: Object.fromEntries(feature.getPropertyIds().map((key) => [key, feature.getProperty(key) ?? null])),
    place: [Angles.toDegrees(longitude), Angles.toDegrees(latitude), height],
  };
}

scene.rethrowRenderErrors = true;
Object.assign(window, { load, look });
