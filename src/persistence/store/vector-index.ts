import { GraphValueError } from "../../core/errors/graph-errors.ts";
import { rejectUnknownOptions } from "../../core/options.ts";
import type { PutOperation } from "../../runtime/base-store.ts";
import { validateInteger } from "../validate-arguments.ts";
import { extractTexts } from "./field-path.ts";

/** An embedding model. LangChain's embedding classes implement this interface. */
export interface Embeddings {
  embedDocuments(texts: string[]): Promise<number[][]>;
  embedQuery(text: string): Promise<number[]>;
}

/** Configures a store's semantic search. */
export interface IndexConfig {
  /** The length of each vector. */
  readonly dims: number;
  readonly embeddings: Embeddings;
  /** The field paths to embed, such as `"pages[*].text"`. Defaults to `"$"`, the whole value. */
  readonly fields?: readonly string[] | undefined;
}

/** Embeds items and queries, and computes their cosine similarity. */
export class VectorIndex {
  readonly #config: IndexConfig;

  constructor(config: IndexConfig) {
    rejectUnknownOptions("index", config, ["dims", "embeddings", "fields"]);
    validateInteger("index.dims", config.dims, 1);
    if (typeof config.embeddings?.embedQuery !== "function") {
      throw new GraphValueError(
        "INVALID_OPTION",
        "index.embeddings must be an object with embedDocuments() and embedQuery().",
      );
    }
    this.#config = config;
  }

  /** Returns the vectors of each item in `puts`, with at most one call of the model. */
  async embedItems(puts: readonly PutOperation[]): Promise<Float32Array[][]> {
    const { embeddings, fields = ["$"] } = this.#config;
    const textsByItem = puts.map(({ value, index }) =>
      value && index !== false
        ? (index ?? fields).flatMap((path) => extractTexts(value, path))
        : [],
    );
    const texts = [...new Set(textsByItem.flat())];
    const vectors = texts.length > 0 ? await embeddings.embedDocuments(texts) : [];
    const vectorsByText = new Map(
      texts.map((text, index) => [text, this.#toUnitVector(vectors[index])]),
    );
    return textsByItem.map((itemTexts) =>
      itemTexts.map((text) => vectorsByText.get(text) as Float32Array),
    );
  }

  /** Returns a function that computes the highest similarity between `query` and an item's vectors. */
  async createScorer(
    query: string,
  ): Promise<(vectors: readonly Float32Array[]) => number | undefined> {
    const queryVector = this.#toUnitVector(await this.#config.embeddings.embedQuery(query));
    return (vectors) => {
      let maxScore: number | undefined;
      for (const vector of vectors) {
        this.#validateDimensions(vector.length, "A stored item has");
        maxScore = Math.max(maxScore ?? -1, dotProduct(vector, queryVector));
      }
      return maxScore;
    };
  }

  /** The dot product of unit vectors is their cosine similarity. */
  #toUnitVector(embedding: readonly number[] = []): Float32Array {
    this.#validateDimensions(embedding.length, "The embedding model returned");
    const vector = new Float32Array(embedding);
    const norm = Math.sqrt(dotProduct(vector, vector)) || 1;
    return vector.map((component) => component / norm);
  }

  #validateDimensions(dimensionCount: number, messagePrefix: string): void {
    if (dimensionCount === this.#config.dims) return;
    throw new GraphValueError(
      "WRONG_DIMENSIONS",
      `${messagePrefix} a vector of ${dimensionCount} dimensions, but index.dims is ` +
        `${this.#config.dims}. Set dims to match the model. After changing models, put each item again.`,
    );
  }
}

function dotProduct(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += (a[index] as number) * (b[index] as number);
  return sum;
}
