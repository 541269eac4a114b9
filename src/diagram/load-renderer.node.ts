/** On Node, the renderer is imported when the first image is requested. */
export async function importRenderer(): Promise<void> {
  await import("./render/register.ts");
}
