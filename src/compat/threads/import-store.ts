/** Copies the items of LangGraph's PostgresStore. */
import type { BaseStore } from "../../runtime/base-store.ts";
import type { SourceTables } from "./tables/source-tables.ts";

const PAGE_SIZE = 256;

interface ItemRow {
  readonly namespace_path: string;
  readonly key: string;
  readonly value: Record<string, unknown>;
  readonly expires_at: Date | null;
}

/** `itemId` is the item's namespace and key, joined by "/". */
export type ItemResult = { readonly itemId: string } & (
  | { readonly isCopied: boolean; readonly hasExpiry: boolean }
  | { readonly error: unknown }
);

/** Copies each unexpired item whose key is absent from `target`. */
export async function* importStoreItems(
  { query, storeTable }: SourceTables,
  target: BaseStore,
): AsyncIterable<ItemResult> {
  if (storeTable === undefined) return;
  let cursor = ["", ""];
  while (true) {
    const rows: ItemRow[] = await query(
      `select namespace_path, key, value, expires_at from ${storeTable}
       where (namespace_path, key) > ($1, $2) and (expires_at is null or expires_at > now())
       order by namespace_path, key limit ${PAGE_SIZE}`,
      cursor,
    );
    for (const row of rows) {
      cursor = [row.namespace_path, row.key];
      yield await importItem(row, target);
    }
    if (rows.length < PAGE_SIZE) return;
  }
}

async function importItem(
  { namespace_path, key, value, expires_at }: ItemRow,
  target: BaseStore,
): Promise<ItemResult> {
  const namespace = namespace_path.split(":");
  const itemId = [...namespace, key].join("/");
  try {
    const isAbsent = !(await target.get(namespace, key));
    if (isAbsent) await target.put(namespace, key, value);
    return { itemId, isCopied: isAbsent, hasExpiry: expires_at !== null };
  } catch (error) {
    return { itemId, error };
  }
}
