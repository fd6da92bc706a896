// Runs Khronos' validator on each GLB named, and prints their messages as JSON.
import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import validator from "gltf-validator";

const messages = [];
for (const path of process.argv.slice(2)) {
  const report = await validator.validateBytes(new Uint8Array(readFileSync(path)), {
    maxIssues: 0,
    externalResourceFunction: async (uri) => new Uint8Array(readFileSync(resolve(dirname(path), decodeURIComponent(uri)))),
  });
  messages.push(...report.issues.messages);
}
console.log(JSON.stringify(messages));
