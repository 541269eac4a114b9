import type { Action } from "../core/plan/definition.ts";
import { END } from "../core/plan/reserved-names.ts";

/**
 * Heuristics from a function's source text, for diagrams only. Sends and interrupts are decided at
 * run time, so the hints miss calls in helper functions and names that a minifier changed.
 */
export interface SourceHints {
  readonly interrupts: boolean;
  mentions(target: string): boolean;
  sendsTo(target: string): boolean;
}

/** The patterns also match transpiled imports, such as `(0, _edgewise.interrupt)(…)`. */
export function readSourceHints(action: Action): SourceHints {
  const sourceText = String(action);
  const sendTargets = [
    ...sourceText.matchAll(/\bnew [\w$.]*\bSend\(\s*(?:["'`]([^"'`$]*)["'`])?/g),
  ].map((match): string | undefined => match[1]);
  const hasStringLiteral = (name: string) =>
    [..."\"'`"].some((quote) => sourceText.includes(quote + name + quote));
  return {
    interrupts: /\binterrupt\)?\(/.test(sourceText),
    mentions: (target) =>
      hasStringLiteral(target) || (target === END && /\bEND\b/.test(sourceText)),
    // A Send with a computed target may go to any node that the source does not name literally.
    sendsTo: (target) =>
      sendTargets.includes(target) ||
      (sendTargets.includes(undefined) && target !== END && !hasStringLiteral(target)),
  };
}
