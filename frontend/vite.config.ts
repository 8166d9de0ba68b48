import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

const server = "http://127.0.0.1:8000";

export default defineConfig(({ command }) => ({
  base: command === "build" ? "/static/" : "/",
  plugins: [react()],
  build: {
    outDir: "../kirto_web/bundle",
    emptyOutDir: true,
    reportCompressedSize: false,
    // Each editor is one large chunk, loaded when it is opened.
    chunkSizeWarningLimit: 2000,
  },
  server: { proxy: { "/api": { target: server }, "/ws": { target: server, ws: true } } },
}));
