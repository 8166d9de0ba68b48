import { globSync, readFileSync } from "node:fs";

import react from "@vitejs/plugin-react";
import { defineConfig, type Plugin } from "vite";

const server = "http://127.0.0.1:8000";

/** What pdf.js fetches by name when a PDF needs it: character maps, the standard fonts and the decoders of scans. */
const pdfData: Plugin = {
  name: "pdf-data",
  generateBundle() {
    const cwd = `${import.meta.dirname}/node_modules/pdfjs-dist`;
    const { version } = JSON.parse(readFileSync(`${cwd}/package.json`, "utf8"));
    for (const path of globSync(["cmaps/*", "standard_fonts/*", "wasm/*_fallback.js", "wasm/LICENSE*"], { cwd }))
      this.emitFile({
        type: "asset",
        fileName: `assets/pdfjs-${version}/${path}`,
        source: readFileSync(`${cwd}/${path}`),
      });
  },
};

export default defineConfig(({ command }) => ({
  base: command === "build" ? "/static/" : "/",
  plugins: [react(), pdfData],
  build: {
    outDir: "../kirto_web/bundle",
    emptyOutDir: true,
    reportCompressedSize: false,
    // Each editor is one large chunk, loaded when it is opened.
    chunkSizeWarningLimit: 2000,
  },
  server: { proxy: { "/api": { target: server }, "/ws": { target: server, ws: true } } },
}));
