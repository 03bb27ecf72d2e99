// Writes the manifest, its texts and the reference page from the tables of settings and commands.
import { writeFileSync } from "node:fs";
import { generatedFiles } from "../src/manifest/files.ts";

for (const [path, text] of Object.entries(await generatedFiles())) writeFileSync(path, text);
