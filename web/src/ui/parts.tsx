import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import type { Tag } from "../api/types";
import { Icon, type IconName } from "./icon";

interface HeadingProps {
  title: string;
  icon?: IconName;
  badge?: string;
  about?: string;
  trail?: [label: string, href: string][];
  children?: ComponentChildren;
}

/** The top of a page, which also names the browser's tab. */
export function Heading({ title, icon, badge, about, trail = [], children }: HeadingProps) {
  useEffect(() => {
    document.title = `${title} · Earmark`;
    return () => {
      document.title = "Earmark";
    };
  }, [title]);
  return (
    <header class="heading">
      <div>
        {trail.length > 0 && (
          <nav class="trail" aria-label="Breadcrumbs">
            {trail.map(([label, href]) => (
              <a key={href} href={href}>
                <bdi>{label}</bdi>
              </a>
            ))}
          </nav>
        )}
        <div class="title">
          {icon && <Icon name={icon} />}
          <h1>{title}</h1>
          {badge && <span class="badge">{badge}</span>}
        </div>
        {about && <p class="about">{about}</p>}
      </div>
      <div class="actions">{children}</div>
    </header>
  );
}

export function Tabs({ label, tabs }: { label: string; tabs: { name: string; href: string; current: boolean }[] }) {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map(({ name, href, current }) => (
        <a key={href} href={href} aria-current={current ? "page" : undefined}>
          {name}
        </a>
      ))}
    </nav>
  );
}

export function SearchBox({
  label,
  value,
  onInput,
}: {
  label: string;
  value: string;
  onInput: (text: string) => void;
}) {
  return (
    <div class="search-box">
      <Icon name="search" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={value}
        onInput={(event) => onInput(event.currentTarget.value)}
      />
    </div>
  );
}

interface TagSelectProps {
  id?: string;
  tags: Tag[];
  value: string;
  /** The label of a first choice that means no tag. */
  none?: string;
  onChange: (name: string) => void;
}

export function TagSelect({ id, tags, value, none, onChange }: TagSelectProps) {
  const names = tags.map((tag) => tag.name);
  // A shared link may name a tag that this user cannot list.
  if (value && !names.includes(value)) names.unshift(value);
  return (
    <select id={id} aria-label="Tag" value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      {none && <option value="">{none}</option>}
      {names.map((name) => (
        <option key={name} value={name}>
          {name}
        </option>
      ))}
    </select>
  );
}

interface ToggleProps {
  checked: boolean;
  onChange: (checked: boolean) => void;
  children: ComponentChildren;
}

export function Check({ checked, onChange, children }: ToggleProps) {
  return (
    <label class="check">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.currentTarget.checked)} />
      <span>{children}</span>
    </label>
  );
}

/** The list with the item in it or out of it. */
export function toggled<T>(list: T[], item: T, present: boolean): T[] {
  const others = list.filter((each) => each !== item);
  return present ? [...others, item] : others;
}

const timeFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function Time({ iso }: { iso: string }) {
  return (
    <time dateTime={iso} title={iso}>
      {timeFormat.format(new Date(iso))}
    </time>
  );
}
