import { defineConfig } from "vite";

export default defineConfig({
  // Relative asset URLs let the page be served under any base path.
  base: "./",
  // The size limit applies to the gzipped bundle, and a test enforces it.
  build: { chunkSizeWarningLimit: 800 },
});
