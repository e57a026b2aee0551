// Usage: node build.mjs FOLDER. Writes the four files that the server embeds.
import { copyFileSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

const here = fileURLToPath(new URL(".", import.meta.url));
const outdir = resolve(process.argv[2] ?? join(here, "../build/console"));

buildSync({
  absWorkingDir: here,
  entryPoints: [
    { in: "src/main.tsx", out: "console" },
    { in: "src/styles/all.css", out: "console" },
  ],
  outdir,
  bundle: true,
  minify: true,
  target: "es2022",
  banner: { js: `/* Includes Preact.\n\n${readFileSync(join(here, "node_modules/preact/LICENSE"), "utf8")}*/` },
  logLevel: "warning",
});
for (const name of ["index.html", "icon.svg"]) copyFileSync(join(here, "src", name), join(outdir, name));
