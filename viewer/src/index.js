// The ways into the viewer: a page of its own, and anywidget's default export.
import { takePicture } from "./picture.js";
import { embeddedSource, kernelSource, serverSource } from "./sources.js";
import { element } from "./ui/dom.js";
import { Viewer } from "./ui/viewer.js";

function open(host, source) {
  try {
    return new Viewer(host, source);
  } catch (error) {
    const advice = "The viewer needs WebGL 2. Turn on hardware acceleration, or try another browser.";
    host.replaceWith(element("p", { role: "alert" }, `${advice} (${error.message})`));
    return null;
  }
}

export default {
  render({ model, el }) {
    const host = el.appendChild(element("div", { class: "citygen", "data-lm-suppress-shortcuts": "true" }));
    host.style.height = `${model.get("_height")}px`;
    const viewer = open(host, kernelSource(model));
    if (!viewer) return undefined;
    const show = () => viewer.show(model.get("selected"));
    viewer.onSelect = (id) => {
      model.set("selected", id);
      model.save_changes();
    };
    model.on("change:selected", show);
    viewer.opened.then(show);
    return () => {
      model.off("change:selected", show);
      viewer.dispose();
    };
  },
};

const host = document.querySelector("body > [data-citygen]");
if (host?.dataset.citygen === "picture") takePicture(host, serverSource({ follow: false }));
if (host?.dataset.citygen === "served") open(host, serverSource({ follow: true }));
if (host?.dataset.citygen === "embedded") open(host, embeddedSource(document));
