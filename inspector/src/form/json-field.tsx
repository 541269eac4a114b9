import { type ReactNode, useLayoutEffect, useRef, useState } from "react";

interface JsonFieldProps {
  readonly label: string;
  readonly initialValue: unknown;
  readonly required?: boolean | undefined;
  /** Accepts text that is not JSON as a string. For a value of unknown type. */
  readonly allowsPlainText?: boolean;
  onChange(value: unknown): void;
}

interface ParseResult {
  readonly value?: unknown;
  readonly syntaxError?: string;
}

/** A text area for a JSON value. A syntax error prevents its form from being submitted. */
export function JsonField(props: JsonFieldProps): ReactNode {
  const { label, initialValue, required, allowsPlainText = false, onChange } = props;
  const [text, setText] = useState(() => JSON.stringify(initialValue, null, 2) ?? "");
  const [{ value, syntaxError }, setParseResult] = useState<ParseResult>({ value: initialValue });
  const ref = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => ref.current?.setCustomValidity(syntaxError ?? ""), [syntaxError]);
  const updateText = (newText: string): void => {
    const result = parseText(newText, allowsPlainText);
    setText(newText);
    setParseResult(result);
    if (!result.syntaxError) onChange(result.value);
  };
  return (
    <>
      <textarea
        ref={ref}
        className="code"
        aria-label={label}
        aria-invalid={syntaxError !== undefined}
        placeholder={allowsPlainText ? "Text or JSON" : "JSON"}
        required={required}
        spellCheck={false}
        value={text}
        onChange={({ target }) => updateText(target.value)}
      />
      {syntaxError && <small className="field-error">{syntaxError}</small>}
      {allowsPlainText && value !== undefined && <small>Sent as {describeJsonType(value)}</small>}
    </>
  );
}

function parseText(text: string, allowsPlainText: boolean): ParseResult {
  if (text.trim() === "") return {};
  try {
    return { value: JSON.parse(text) };
  } catch (error) {
    // Text that starts with a bracket or a brace is treated as malformed JSON.
    const isPlainText = allowsPlainText && !/^\s*[[{]/.test(text);
    return isPlainText ? { value: text } : { syntaxError: (error as Error).message };
  }
}

function describeJsonType(value: unknown): string {
  if (value === null) return "null";
  if (typeof value === "object") return Array.isArray(value) ? "an array" : "an object";
  return `a ${typeof value}`;
}
