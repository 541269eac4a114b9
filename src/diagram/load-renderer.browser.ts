/** Loads nothing outside Node, so that a bundle includes the renderer only if it imports it. */
export async function importRenderer(): Promise<void> {}
