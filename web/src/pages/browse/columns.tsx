import { useEffect, useMemo, useState } from "preact/hooks";
import type { Column, Target } from "../../api/types";
import { counted, number } from "../../lib/names";
import { objectLink } from "../../lib/route";
import { Icon } from "../../ui/icon";
import { LongTable } from "../../ui/long-table";
import { SearchBox } from "../../ui/parts";
import { Empty } from "../../ui/states";
import { EditableChips, type Editor } from "./editor";

interface Props {
  catalog: string;
  table: Target;
  columns: Column[];
  editor: Editor;
  /** The column that a link named. */
  wanted?: string;
}

function mentions(column: Column, text: string): boolean {
  const words = [column.name, ...column["object-tags"].flatMap(({ tag, values }) => [tag.name, ...values])];
  return words.some((word) => word.toLowerCase().includes(text));
}

export function Columns({ catalog, table, columns, editor, wanted }: Props) {
  const [filter, setFilter] = useState("");
  const [ticked, setTicked] = useState<ReadonlySet<string>>(new Set());
  const [anchor, setAnchor] = useState<string>();
  const shown = useMemo(() => columns.filter((each) => mentions(each, filter.trim().toLowerCase())), [columns, filter]);
  useEffect(() => {
    if (wanted !== undefined) setFilter("");
  }, [wanted]);

  const targetOf = ({ name }: Column): Target => ({ type: "column", path: table.path, column: [name] });
  const chosen = columns.filter(({ name }) => ticked.has(name));
  const subjects = () => chosen.map((column) => ({ target: targetOf(column), tags: column["object-tags"] }));
  const tick = (some: Column[], on: boolean) => {
    const next = new Set(ticked);
    for (const { name } of some) on ? next.add(name) : next.delete(name);
    setTicked(next);
  };
  const tickRow = (index: number, event: MouseEvent) => {
    const from = event.shiftKey ? shown.findIndex(({ name }) => name === anchor) : -1;
    const start = from < 0 ? index : from;
    const name = shown[index]?.name ?? "";
    tick(shown.slice(Math.min(start, index), Math.max(start, index) + 1), !ticked.has(name));
    setAnchor(name);
  };
  const editable = editor.maySet || editor.mayUnset;
  const allTicked = shown.length > 0 && shown.every(({ name }) => ticked.has(name));

  if (columns.length === 0) {
    return (
      <Empty icon="column" title="No columns">
        <p>Earmark knows no schema for this table, so only the table itself can carry tags.</p>
      </Empty>
    );
  }
  return (
    <>
      <div class="toolbar">
        <SearchBox label="Filter by column, tag or value" value={filter} onInput={setFilter} />
        <span class="muted grow" aria-live="polite">
          {shown.length < columns.length && `${number(shown.length)} of `}
          {counted(columns.length, "column")}
          {chosen.length > 0 && `, ${number(chosen.length)} selected`}
        </span>
        {chosen.length > 0 && (
          <>
            <button type="button" class="quiet" onClick={() => setTicked(new Set())}>
              Clear
            </button>
            <button type="button" disabled={!editor.mayUnset} onClick={() => editor.askToUnset(subjects())}>
              Unset tag
            </button>
            <button type="button" class="primary" disabled={!editor.maySet} onClick={() => editor.askToSet(subjects())}>
              Set tag
            </button>
          </>
        )}
      </div>
      <LongTable
        label="Columns"
        rows={shown}
        reveal={filter ? -1 : shown.findIndex(({ name }) => name === wanted)}
        selected={({ name }) => ticked.has(name) || name === wanted}
        head={
          <>
            {editable && (
              <th class="w-tick">
                <input
                  type="checkbox"
                  aria-label="Select all shown"
                  checked={allTicked}
                  onChange={() => tick(shown, !allTicked)}
                />
              </th>
            )}
            <th class="w-column">Column</th>
            <th class="w-type">Type</th>
            <th>Tags</th>
            <th class="w-tick" aria-label="History" />
          </>
        }
        cells={(column, index) => (
          <>
            {editable && (
              <td>
                <input
                  type="checkbox"
                  aria-label={`Select ${column.name}`}
                  checked={ticked.has(column.name)}
                  onClick={(event) => tickRow(index, event)}
                />
              </td>
            )}
            <td class="strong" title={column.name}>
              {column.name}
            </td>
            <td class="muted code" title={column.type}>
              {column.type}
            </td>
            <td>
              <EditableChips catalog={catalog} target={targetOf(column)} tags={column["object-tags"]} editor={editor} />
            </td>
            <td class="tight">
              <a
                class="icon-button on-hover"
                href={objectLink(catalog, targetOf(column), [["tab", "history"]])}
                aria-label={`History of ${column.name}`}
                title="History"
              >
                <Icon name="history" />
              </a>
            </td>
          </>
        )}
      />
      {shown.length === 0 && <Empty icon="search" title="No column matches" />}
    </>
  );
}
