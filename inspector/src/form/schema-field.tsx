import type { ReactNode } from "react";
import { isPlainObject } from "../../../src/core/values/plain-object.ts";
import { toDisplayText } from "../../../src/protocol/chat-message.ts";
import { getOwnProperty } from "../value/diff.ts";
import { JsonField } from "./json-field.tsx";
import { type JsonSchema, unwrapNullable } from "./json-schema.ts";

interface SchemaFieldProps {
  readonly label: string;
  readonly schema: JsonSchema;
  /** Undefined for an empty field, which is omitted from the request. */
  readonly value: unknown;
  readonly required?: boolean | undefined;
  onChange(value: unknown): void;
}

/** Renders the control for `schema`, or a JSON text area if its type has no specific control. */
export function SchemaField(props: SchemaFieldProps): ReactNode {
  const { label, value, required, onChange } = props;
  const schema = unwrapNullable(props.schema);
  if (schema.properties) return <ObjectField {...props} schema={schema} />;

  const placeholder = toDisplayText(schema.default);
  const attributes = { "aria-label": label, required };
  const options = schema.enum ?? (schema.type === "boolean" ? [true, false] : undefined);
  if (options) {
    return (
      <select
        {...attributes}
        value={options.includes(value) ? options.indexOf(value) : ""}
        onChange={({ target }) => onChange(target.value ? options[+target.value] : undefined)}
      >
        <option value="">{placeholder && `Default (${placeholder})`}</option>
        {options.map((option, index) => (
          <option key={toDisplayText(option)} value={index}>
            {toDisplayText(option)}
          </option>
        ))}
      </select>
    );
  }
  if (schema.type === "string") {
    return (
      <textarea
        {...attributes}
        placeholder={placeholder}
        value={toDisplayText(value)}
        onChange={({ target }) => onChange(target.value || undefined)}
      />
    );
  }
  if (schema.type === "number" || schema.type === "integer") {
    return (
      <input
        {...attributes}
        type="number"
        placeholder={placeholder}
        step={schema.type === "number" ? "any" : 1}
        min={schema.minimum}
        max={schema.maximum}
        defaultValue={typeof value === "number" ? value : ""}
        onChange={({ target }) => onChange(target.value ? target.valueAsNumber : undefined)}
      />
    );
  }
  return (
    <JsonField
      label={label}
      initialValue={value}
      required={required}
      allowsPlainText={schema.type === undefined || schema.langgraph_type === "messages"}
      onChange={onChange}
    />
  );
}

function ObjectField({ schema, value, required, onChange }: SchemaFieldProps): ReactNode {
  const setProperty = (key: string, propertyValue: unknown): void => {
    const object = { ...(isPlainObject(value) && value), [key]: propertyValue };
    const entries = Object.entries(object).filter(([, entryValue]) => entryValue !== undefined);
    onChange(entries.length > 0 ? Object.fromEntries(entries) : undefined);
  };
  // An optional object has no required keys until one of its fields has a value.
  const requiredKeys = required || value !== undefined ? (schema.required ?? []) : [];
  return (
    <div className="fields">
      {Object.entries(schema.properties ?? {}).map(([key, propertySchema]) => {
        const { description } = unwrapNullable(propertySchema);
        return (
          <div className="field" key={key}>
            <div className="field-name">
              <span aria-hidden="true">{key}</span>
              {requiredKeys.includes(key) && <small>required</small>}
            </div>
            <SchemaField
              label={key}
              schema={propertySchema}
              value={getOwnProperty(value, key)}
              required={requiredKeys.includes(key)}
              onChange={(propertyValue) => setProperty(key, propertyValue)}
            />
            {description && <small>{description}</small>}
          </div>
        );
      })}
    </div>
  );
}
