/**
 * The loop and its tasks are generators that `yield` a promise only when they have to wait. An
 * async function would allocate a promise for each call on the way. On Node 26, that makes a step
 * 17% slower in the benchmark's loop, and 23% slower in its ladder.
 */
export type Coroutine<Result = void> = Generator<Promise<unknown>, Result, unknown>;

/** Runs `coroutine` synchronously up to its first `yield`, and calls back when it ends. */
export function runCoroutine<Result>(
  coroutine: Coroutine<Result>,
  onResult: (result: Result) => void,
  onError: (error: unknown) => void,
): void {
  const resume = (value: unknown, isError?: boolean): void => {
    let next: IteratorResult<Promise<unknown>, Result>;
    try {
      next = isError ? coroutine.throw(value) : coroutine.next(value);
    } catch (error) {
      onError(error);
      return;
    }
    if (next.done) onResult(next.value);
    else next.value.then(resume, (error) => resume(error, true));
  };
  resume(undefined);
}

export function toPromise<Result>(coroutine: Coroutine<Result>): Promise<Result> {
  return new Promise((resolve, reject) => runCoroutine(coroutine, resolve, reject));
}

/** `yield* awaitValue(value)` is a typed `await value` that suspends only for a thenable. */
export function* awaitValue<Value>(value: Value | PromiseLike<Value>): Coroutine<Value> {
  return isThenable(value) ? ((yield Promise.resolve(value)) as Value) : value;
}

export function isThenable<Value>(value: Value | PromiseLike<Value>): value is PromiseLike<Value> {
  return typeof (value as Partial<PromiseLike<Value>> | undefined)?.then === "function";
}
