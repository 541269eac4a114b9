/** The Postgres `NOTIFY` messages that the processes of a cluster exchange. */
import { Client } from "pg";

export const NOTIFICATION_CHANNEL = "edgewise_server";

/** A payload is one of these characters, followed by a thread id. */
export const NOTIFICATION_TYPES = { eventsAdded: "e", runEnded: "x", runCancelled: "c" } as const;

const RECONNECT_DELAY_MS = 500;

export interface NotificationHandlers {
  onNotification(type: string, threadId: string): void;
  /** Notifications that were sent while the connection was down are lost. */
  onReconnect(): void;
}

/** Listens on a dedicated connection, and reconnects whenever that fails. */
export class NotificationListener {
  readonly #url: string;
  readonly #handlers: NotificationHandlers;
  #client: Client | undefined;
  #reconnectTimer: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(url: string, handlers: NotificationHandlers) {
    this.#url = url;
    this.#handlers = handlers;
  }

  async connect(): Promise<void> {
    const client = new Client({ connectionString: this.#url, keepAlive: true });
    this.#client = client;
    client.on("notification", ({ payload = "" }) =>
      this.#handlers.onNotification(payload.charAt(0), payload.slice(1)),
    );
    client.on("error", () => this.#scheduleReconnect(client));
    await client.connect();
    await client.query(`listen ${NOTIFICATION_CHANNEL}`);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#reconnectTimer);
    await this.#client?.end();
  }

  #scheduleReconnect(failedClient: Client | undefined): void {
    if (this.#isClosed || failedClient === undefined || failedClient !== this.#client) return;
    this.#client = undefined;
    void failedClient.end();
    this.#reconnectTimer = setTimeout(() => {
      this.connect().then(this.#handlers.onReconnect, () => this.#scheduleReconnect(this.#client));
    }, RECONNECT_DELAY_MS);
  }
}
