import type { ComponentChildren } from "preact";
import type { ObjectTag, Target } from "../api/types";
import { fullName, nouns, shownValue } from "../lib/names";
import { objectLink, tagLink } from "../lib/route";
import { Icon, IconButton } from "./icon";

/** No amber or red, which mean that something is wrong. */
const hues = [255, 145, 345, 215, 300, 175];

/** A tag has the same colour on every page. */
export function tagColour(name: string) {
  let hash = 0;
  for (const character of name) hash = (hash * 149 + (character.codePointAt(0) ?? 0)) % 65_521;
  return { "--hue": String(hues[hash % hues.length]) };
}

export function TagName({ catalog, name }: { catalog: string; name: string }) {
  return (
    <a class="tag-name" style={tagColour(name)} href={tagLink(catalog, name)}>
      <Icon name="tag" />
      <bdi>{name}</bdi>
    </a>
  );
}

export function Value({ children }: { children: string }) {
  return (
    <bdi class="value" title={children}>
      {shownValue(children)}
    </bdi>
  );
}

export function ObjectName({ catalog, target, label }: { catalog: string; target: Target; label?: string }) {
  const name = fullName(catalog, target);
  return (
    <a class="object-name" href={objectLink(catalog, target)} title={`${nouns[target.type]} ${name}`}>
      <Icon name={target.type} />
      <bdi>{label ?? name}</bdi>
    </a>
  );
}

interface Editing {
  onChange?: (applied: ObjectTag) => void;
  onUnset?: (applied: ObjectTag) => void;
}

function Chip({ catalog, applied, onChange, onUnset }: Editing & { catalog: string; applied: ObjectTag }) {
  const name = applied.tag.name;
  const value = applied.values.map(shownValue).join(", ");
  const stale = applied.allowed === false;
  const said = `${name} = ${value}${stale ? ", no longer allowed" : ""}`;
  const text = (
    <>
      <bdi class="chip-name">{name}</bdi>
      <bdi class="chip-value">{value}</bdi>
      {stale && <Icon name="warning" />}
    </>
  );
  if (applied["apply-method"] === "INHERITED") {
    const source = applied["assigned-at"];
    const label = `${said}, inherited from ${nouns[source.type]} ${fullName(catalog, source)}`;
    return (
      <span class={`chip inherited${stale ? " stale" : ""}`} style={tagColour(name)}>
        <a href={objectLink(catalog, source)} aria-label={label} title={label}>
          <Icon name="inherited" />
          {text}
        </a>
      </span>
    );
  }
  return (
    <span class={`chip${stale ? " stale" : ""}`} style={tagColour(name)}>
      {onChange ? (
        <button type="button" aria-label={`Change ${said}`} title={said} onClick={() => onChange(applied)}>
          {text}
        </button>
      ) : (
        <a href={tagLink(catalog, name)} aria-label={said} title={said}>
          {text}
        </a>
      )}
      {onUnset && <IconButton icon="close" label={`Unset ${name}`} onClick={() => onUnset(applied)} />}
    </span>
  );
}

/** An object's tags, its own first. */
export function Chips(props: Editing & { catalog: string; tags: ObjectTag[]; children?: ComponentChildren }) {
  const { tags, children, ...shared } = props;
  const inherits = (applied: ObjectTag) => Number(applied["apply-method"] === "INHERITED");
  return (
    <div class="chips">
      {[...tags]
        .sort((left, right) => inherits(left) - inherits(right))
        .map((applied) => (
          <Chip key={applied.tag.name} applied={applied} {...shared} />
        ))}
      {children}
    </div>
  );
}
