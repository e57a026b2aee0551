import type { Tag } from "../../api/types";
import { capitalised, nouns, number, targetTypes } from "../../lib/names";
import { Value } from "../../ui/chips";

export function appliesTo(tag: Tag): string {
  const types = targetTypes.filter((type) => tag["target-types"].includes(type));
  if (types.length === targetTypes.length) return "Everything";
  return capitalised(types.map((type) => `${nouns[type]}s`).join(", "));
}

export function AllowedValues({ tag, most }: { tag: Tag; most: number }) {
  if (tag["any-value"]) return <span class="muted">Any text</span>;
  const values = tag["allowed-values"];
  return (
    <div class="chips">
      {values.slice(0, most).map((value) => (
        <Value key={value}>{value}</Value>
      ))}
      {values.length > most && <span class="muted">and {number(values.length - most)} more</span>}
    </div>
  );
}
