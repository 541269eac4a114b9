/** Returns a promise, `opened`, that stays pending until the test calls `open`. */
export function createGate() {
  const { promise: opened, resolve: open } = Promise.withResolvers();
  return { opened, open };
}
