import { EdgewiseError } from "../../core/errors/edgewise-error.ts";

/** The initialized resvg module, and the fonts available to it. */
export interface Rasterizer {
  readonly Resvg: typeof import("@resvg/resvg-wasm").Resvg;
  readonly bundledFont: Uint8Array;
  /** Yields system fonts for other scripts. The files are large, so each is read on demand. */
  readSystemFonts(): AsyncIterable<Uint8Array>;
}

/** Standard paths of fonts with CJK and wide Unicode coverage, on Linux, macOS and Windows. */
const SYSTEM_FONTS = [
  "/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc",
  "/usr/share/fonts/noto-cjk/NotoSansCJK-Regular.ttc",
  "/usr/share/fonts/noto/NotoSansCJK-Regular.ttc",
  "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf",
  "/System/Library/Fonts/Supplemental/Arial Unicode.ttf",
  "C:/Windows/Fonts/msyh.ttc",
  "C:/Windows/Fonts/malgun.ttf",
  "C:/Windows/Fonts/arial.ttf",
];

let rasterizerPromise: Promise<Rasterizer> | undefined;

export function loadRasterizer(): Promise<Rasterizer> {
  rasterizerPromise ??= initializeRasterizer();
  return rasterizerPromise;
}

/** Uses `getBuiltinModule` instead of imports, so that this file can be bundled for a browser. */
async function initializeRasterizer(): Promise<Rasterizer> {
  if (!globalThis.process?.getBuiltinModule) {
    throw new EdgewiseError(
      "DIAGRAM_UNAVAILABLE",
      "Rendering a PNG requires Node, to read font and WebAssembly files. Use drawSvg() instead.",
    );
  }
  const { existsSync, promises: files } = process.getBuiltinModule("node:fs");
  const { join } = process.getBuiltinModule("node:path");
  const { resolve } = process.getBuiltinModule("node:module").createRequire(import.meta.url);
  const { initWasm, Resvg } = await import("@resvg/resvg-wasm");

  await initWasm(files.readFile(resolve("@resvg/resvg-wasm/index_bg.wasm"))).catch((error) => {
    // The application may have initialized resvg for its own use.
    if (!/already initialized/i.test(error.message)) throw error;
  });
  return {
    Resvg,
    bundledFont: await files.readFile(
      join(resolve("edgewise/package.json"), "../assets/Inter-Medium.otf"),
    ),
    async *readSystemFonts() {
      for (const path of SYSTEM_FONTS) if (existsSync(path)) yield await files.readFile(path);
    },
  };
}
