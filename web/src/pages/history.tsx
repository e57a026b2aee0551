import * as api from "../api/calls";
import type { HistoryEntry, Target } from "../api/types";
import { usePaged } from "../lib/load";
import { capitalised, fullName, levelsOf } from "../lib/names";
import { link, replace } from "../lib/route";
import { ObjectName, TagName, Value } from "../ui/chips";
import { PagedTable } from "../ui/long-table";
import { Heading, TagSelect, Time } from "../ui/parts";
import { Empty } from "../ui/states";
import { type PageProps, useTags } from "./page";

/** Old values struck out, then the new ones. Of a list, only the members that differ. */
export function Difference({ before = [], after = [] }: { before?: string[]; after?: string[] }) {
  const without = (values: string[], others: Set<string>) => values.filter((value) => !others.has(value)).slice(0, 20);
  return (
    <div class="chips">
      {without(before, new Set(after)).map((value) => (
        <del key={value}>
          <Value>{value}</Value>
        </del>
      ))}
      {without(after, new Set(before)).map((value) => (
        <ins key={value}>
          <Value>{value}</Value>
        </ins>
      ))}
    </div>
  );
}

/** What an entry has to say that is not a value. */
function remarkOf(catalog: string, entry: HistoryEntry): string | undefined {
  if (entry.grantee)
    return `${entry.privilege ?? entry.role} ${entry.action === "grant" ? "to" : "from"} ${entry.grantee}`;
  const former = entry["old-target"] ? fullName(catalog, entry["old-target"]) : entry["old-tag"];
  return former && `Was ${former}`;
}

/** With `brief`, the page already says where the object is. */
function Entry({ catalog, entry, brief }: { catalog: string; entry: HistoryEntry; brief: boolean }) {
  const { target } = entry;
  const remark = remarkOf(catalog, entry);
  return (
    <>
      <td class="muted">
        <Time iso={entry.time} />
      </td>
      <td title={entry.principal}>{entry.principal}</td>
      <td>{capitalised(entry.action.replaceAll("-", " "))}</td>
      <td>{entry.tag && <TagName catalog={catalog} name={entry.tag} />}</td>
      <td>
        {target && <ObjectName catalog={catalog} target={target} label={brief ? levelsOf(target).at(-1) : undefined} />}
      </td>
      <td title={remark}>
        {remark ? (
          <span class="muted">{remark}</span>
        ) : (
          <Difference
            before={entry["old-definition"]?.["allowed-values"] ?? entry["old-values"]}
            after={entry.definition?.["allowed-values"] ?? entry["new-values"]}
          />
        )}
      </td>
    </>
  );
}

/** The changes to a tag, to an object, or to anything in the catalog, the latest first. */
export function HistoryList({ catalog, tag, target }: { catalog: string; tag?: string; target?: Target }) {
  const entries = usePaged([catalog, tag, target], api.history(catalog, { tag, target }));
  return (
    <PagedTable
      label="History"
      of={entries}
      empty={
        <Empty icon="history" title="No changes yet">
          <p>Each change of a tag shows here, with who made it and when.</p>
        </Empty>
      }
      head={
        <>
          <th class="w-time">When</th>
          <th class="w-who">Who</th>
          <th class="w-action">What</th>
          <th class="w-tag">Tag</th>
          <th>Object</th>
          <th>Details</th>
        </>
      }
      cells={(entry) => <Entry catalog={catalog} entry={entry} brief={Boolean(target?.path)} />}
    />
  );
}

export function HistoryPage({ catalog, params }: PageProps) {
  const tags = useTags(catalog).data ?? [];
  const tag = params.get("tag") ?? "";
  const show = (name: string) => replace(link(catalog, "history", name ? [["tag", name]] : []));
  return (
    <main tabIndex={-1}>
      <Heading title="History" about="Who changed what in this catalog, the latest first.">
        <TagSelect tags={tags} value={tag} none="All tags" onChange={show} />
      </Heading>
      <HistoryList catalog={catalog} tag={tag || undefined} />
    </main>
  );
}
