/**
 * Maps the field names of checkpoints and task records to and from those that are stored in a
 * LangGraph saver. The stored names must never change. Unlisted fields pass through unchanged.
 */

interface FieldMapping {
  /** The stored name, if it differs. */
  readonly storedName?: string;
  /** The mapping of the field's value, or of its elements if it is an array. */
  readonly fields?: FieldMappings;
}

type FieldMappings = Readonly<Record<string, FieldMapping>>;

const TASK_FIELDS: FieldMappings = {
  identity: { storedName: "kept", fields: { stableKey: { storedName: "slot" } } },
};

export const CHECKPOINT_FIELDS: FieldMappings = {
  tasks: { fields: TASK_FIELDS },
  waiting: { fields: { task: { fields: TASK_FIELDS } } },
  joinProgress: { storedName: "arrivals" },
};

export const RECORD_FIELDS: FieldMappings = {
  output: { fields: { sends: { fields: TASK_FIELDS } } },
  interrupts: { storedName: "questions" },
  resumeValues: { storedName: "answers" },
};

export function toStoredFields(value: unknown, mappings: FieldMappings): unknown {
  return renameFields(value, mappings, true);
}

export function fromStoredFields(value: unknown, mappings: FieldMappings): unknown {
  return renameFields(value, mappings, false);
}

function renameFields(
  value: unknown,
  mappings: FieldMappings | undefined,
  isEncoding: boolean,
): unknown {
  if (mappings === undefined || value === undefined) return value;
  if (Array.isArray(value)) return value.map((item) => renameFields(item, mappings, isEncoding));
  const result: Record<string, unknown> = { ...value };
  for (const [name, { storedName = name, fields }] of Object.entries(mappings)) {
    const [oldName, newName] = isEncoding ? [name, storedName] : [storedName, name];
    if (!Object.hasOwn(result, oldName)) continue;
    result[newName] = renameFields(result[oldName], fields, isEncoding);
    if (newName !== oldName) delete result[oldName];
  }
  return result;
}
