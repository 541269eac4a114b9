import type {
  GuardedWrite,
  SqlDatabase,
  SqlParameter,
} from "../../persistence/backends/sql/database.ts";

/** A composable SQL fragment. Its `values` are always bound as parameters. */
export class SqlFragment {
  readonly parts: readonly string[];
  readonly values: readonly (SqlFragment | SqlParameter | undefined)[];

  constructor(
    parts: readonly string[],
    values: readonly (SqlFragment | SqlParameter | undefined)[],
  ) {
    this.parts = parts;
    this.values = values;
  }

  /** Appends the values to `parameters`, and returns the text with their `$n` placeholders. */
  compile(parameters: SqlParameter[]): string {
    let text = this.parts[0] as string;
    for (const [index, value] of this.values.entries()) {
      text +=
        value instanceof SqlFragment
          ? value.compile(parameters)
          : `$${parameters.push(value ?? null)}`;
      text += this.parts[index + 1];
    }
    return text;
  }
}

export function sql(parts: TemplateStringsArray, ...values: SqlFragment["values"]): SqlFragment {
  return new SqlFragment(parts, values);
}

/** Wraps trusted SQL text, such as a column name. Never pass request data. */
export function rawSql(text: string): SqlFragment {
  return new SqlFragment([text], []);
}

export function joinSql(
  values: readonly (SqlFragment | SqlParameter)[],
  separator: string,
): SqlFragment {
  if (values.length === 0) return rawSql("null");
  return new SqlFragment(["", ...values.slice(1).map(() => separator), ""], values);
}

/** A substring test that uses `replace`, the only suitable function in both dialects. */
export function containsText(column: string, text: string | SqlFragment): SqlFragment {
  return sql`replace(${rawSql(column)}, ${text}, '') <> ${rawSql(column)}`;
}

/**
 * Executes the server's statements, which are the same on SQLite and Postgres. Each write is a
 * single round trip, so a frozen process never holds a database lock.
 */
export class ServerDatabase {
  readonly #connection: SqlDatabase;
  /** Interned by SQL text, because the connection caches prepared writes by object identity. */
  readonly #writes = new Map<string, GuardedWrite>();

  constructor(connection: SqlDatabase) {
    this.#connection = connection;
  }

  query<Row>(statement: SqlFragment): Promise<Row[]> {
    const parameters: SqlParameter[] = [];
    return this.#connection.query(statement.compile(parameters), parameters);
  }

  /** Executes `guardStatement` and, atomically if it returned a row, `effectStatement`. */
  async writeGuarded(guardStatement: SqlFragment, effectStatement: SqlFragment): Promise<boolean> {
    const parameters: SqlParameter[] = [];
    const guard = guardStatement.compile(parameters);
    const effect = effectStatement.compile(parameters);
    const write = this.#writes.getOrInsert(guard + effect, {
      guard,
      effects: [effect],
      sync: false,
    });
    return this.#connection.write(write, parameters);
  }

  /** Resolves once all previous writes are durable. */
  sync(): Promise<void> {
    return this.#connection.sync();
  }

  close(): Promise<void> {
    return this.#connection.end();
  }
}
