// Bundles the viewer and three.js into one module: node viewer/bundle.mjs [OUTPUT]
import { build } from "esbuild";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const licence = readFileSync(here("../node_modules/three/LICENSE"), "utf8");

// three.js blurs the sky for reflections with 256 samples, which takes seconds without a GPU. Ours is smooth.
const fewerSamples = {
  name: "fewer samples",
  setup: (bundler) => bundler.onLoad({ filter: /three\.module\.js$/ }, ({ path }) => ({
    contents: readFileSync(path, "utf8").replace("const GGX_SAMPLES = 256", "const GGX_SAMPLES = 24"),
  })),
};

await build({
  entryPoints: [here("src/index.js")],
  outfile: process.argv[2] ?? here("../citygen/view/static/viewer.js"),
  bundle: true,
  minify: true,
  plugins: [fewerSamples],
  format: "esm",
  target: "es2022",
  loader: { ".css": "text", ".glsl": "text" },
  legalComments: "none",
  footer: { js: `/*! Contains three.js.\n\n${licence}*/` },
  logLevel: "warning",
});
