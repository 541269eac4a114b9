import type { Lease, ThreadBackend } from "../../persistence/log/backend.ts";

export interface Fault {
  /** The 1-based number of the first call that fails. */
  readonly failingCall: number;
  /** Whether every later call also fails. */
  readonly isPermanent: boolean;
  /** Whether the first failing call takes effect, so that only its reply is lost. */
  readonly isReplyLost: boolean;
}

/** Wraps a backend and injects `fault`. Calls to the backend and to its leases share one count. */
export class FailingBackend {
  readonly backend: ThreadBackend;
  readonly error = new Error("A backend failure injected by the conformance suite.");
  readonly #fault: Fault;
  readonly #leases = new Set<Lease>();
  #callCount = 0;

  constructor(backend: ThreadBackend, fault: Fault) {
    this.#fault = fault;
    this.backend = this.#wrap(backend);
  }

  get hasFailed(): boolean {
    return this.#callCount >= this.#fault.failingCall;
  }

  /** Releases the leases that the failure left held, to simulate their expiry. */
  async expireLeases(): Promise<void> {
    for (const lease of this.#leases) await lease.release([], undefined);
  }

  #wrap<Target extends object>(target: Target): Target {
    return new Proxy(target, {
      get: (_, name) => {
        const member: unknown = Reflect.get(target, name);
        // Renewals run on a timer, so counting them would make call numbers nondeterministic.
        if (name === "renew") return member && (() => (target as Lease).renew?.());
        if (typeof member !== "function") return member;
        return (...args: unknown[]) =>
          this.#interceptCall(target, name, () => member.apply(target, args));
      },
    });
  }

  async #interceptCall(
    target: object,
    name: PropertyKey,
    callMethod: () => unknown,
  ): Promise<unknown> {
    const { failingCall, isPermanent, isReplyLost } = this.#fault;
    const callNumber = ++this.#callCount;
    const shouldFail = callNumber === failingCall || (isPermanent && callNumber > failingCall);
    if (shouldFail && !(isReplyLost && callNumber === failingCall)) throw this.error;
    const result = await callMethod();
    const lease = name === "acquire" && (result as Lease | undefined);
    if (lease) this.#leases.add(lease);
    if (name === "release" || name === "destroy") this.#leases.delete(target as Lease);
    if (shouldFail) throw this.error;
    return lease ? this.#wrap(lease) : result;
  }
}
