import { roundCoordinate } from "../layout/geometry.ts";

export type Attributes = Record<string, string | number | false | undefined>;

/** Serializes an XML element. Attributes are escaped, or omitted if false. `content` is markup. */
export function createElement(name: string, attributes: Attributes, ...content: string[]): string {
  let tag = `<${name}`;
  for (const [key, value] of Object.entries(attributes)) {
    if (value === false || value === undefined) continue;
    tag += ` ${key}="${typeof value === "number" ? roundCoordinate(value) : escapeXml(value)}"`;
  }
  return content.length > 0 ? `${tag}>${content.join("")}</${name}>` : `${tag}/>`;
}

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

export function escapeXml(text: string): string {
  return text.replace(/[&<>"]/g, (character) => ENTITIES[character] as string);
}
