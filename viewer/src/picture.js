// For `citygen preview`: draws one picture and posts it, or what went wrong, to the server.
import * as THREE from "three";
import { frame, openingArea } from "./framing.js";
import { Stage } from "./stage.js";

export async function takePicture(host, source) {
  const shot = JSON.parse(host.dataset.shot);
  const post = (body, type) => fetch(shot.answer, { method: "POST", body, headers: { "Content-Type": type } });
  try {
    await post(await draw(source, shot), "image/png");
  } catch (error) {
    await post(error.message, "text/plain");
  }
}

async function draw(source, shot) {
  const canvas = document.createElement("canvas");
  let wake = () => {};
  const stage = new Stage(canvas, source, () => wake());
  stage.resize(shot.width, shot.height, 1);
  stage.night = shot.night;
  stage.detail = shot.detail;
  await stage.read();
  if (shot.building !== null) await stage.select(stage.tiles.cells.get(shot.table), "id", shot.building);
  stage.selection.group.visible = false;
  const aim = {
    area: openingArea(stage.city),
    subject: stage.selection.box.isEmpty() ? undefined : stage.selection,
    bearing: shot.bearing === null ? undefined : stage.north + THREE.MathUtils.degToRad(shot.bearing),
    distance: shot.distance ?? undefined,
    pitch: shot.pitch === null ? undefined : THREE.MathUtils.degToRad(shot.pitch),
  };
  // Where to stand depends on what is loaded, and the other way round.
  for (const mode of ["orbit", shot.camera === "air" ? "orbit" : shot.camera]) {
    frame(stage, mode, aim);
    for (stage.stream(); stage.tiles.pending; stage.stream()) await new Promise((resolve) => (wake = resolve));
  }
  if (stage.tiles.failure) throw new Error(stage.tiles.failure);
  stage.draw(0);
  if (stage.renderer.getContext().isContextLost()) throw new Error("The browser ran out of memory. Try a smaller --size.");
  return new Promise((resolve) => canvas.toBlob(resolve));
}
