import * as api from "../../api/calls";
import { ApiError } from "../../api/http";
import type { Target } from "../../api/types";
import { useLoad, usePaged } from "../../lib/load";
import { capitalised, nouns } from "../../lib/names";
import { link, objectLink, repeated } from "../../lib/route";
import { Chips, ObjectName } from "../../ui/chips";
import { Icon } from "../../ui/icon";
import { PagedTable } from "../../ui/long-table";
import { Heading, Tabs } from "../../ui/parts";
import { Await, Empty, Failed } from "../../ui/states";
import { HistoryList } from "../history";
import { Columns } from "./columns";
import { EditableChips, useEditor } from "./editor";
import { childTarget } from "./tree-model";

interface Props {
  catalog: string;
  target: Target;
}

function trailOf(catalog: string, { type, path = [] }: Target): [string, string][] {
  if (type === "catalog") return [];
  const above = path.slice(0, -1).map((name, index): [string, string] => {
    return [name, objectLink(catalog, { type: "namespace", path: path.slice(0, index + 1) })];
  });
  return [[catalog, objectLink(catalog, { type: "catalog" })], ...above];
}

function Contents({ catalog, target }: Props) {
  const children = usePaged([catalog, target], api.children(catalog, target.path ?? [], true));
  return (
    <PagedTable
      label="Contents"
      of={children}
      empty={
        <Empty icon={target.type} title="Nothing here yet">
          <p>
            Namespaces and tables show here once an engine or the <a href={link(catalog, "sql")}>SQL page</a> creates
            them, if you may see them.
          </p>
        </Empty>
      }
      head={
        <>
          <th class="w-column">Name</th>
          <th class="w-kind">Kind</th>
          <th>Tags</th>
        </>
      }
      cells={(child) => (
        <>
          <td>
            <ObjectName catalog={catalog} target={childTarget(target, child)} label={child.name} />
          </td>
          <td class="muted">{capitalised(child.kind.replace("-", " "))}</td>
          <td>
            <Chips catalog={catalog} tags={child["object-tags"] ?? []} />
          </td>
        </>
      )}
    />
  );
}

export function ObjectPage({ catalog, target, mirror, params }: Props & { mirror: boolean; params: URLSearchParams }) {
  const loaded = useLoad([catalog, target], (signal) => api.objectTags(catalog, target, signal));
  const editor = useEditor(catalog, target);
  const noun = nouns[target.type];
  const holdsObjects = target.type === "catalog" || target.type === "namespace";
  const firstTab = holdsObjects ? "Contents" : target.type === "table-like" ? "Columns" : undefined;
  const onHistory = !firstTab || params.get("tab") === "history";
  // Someone with grants further down may pass through a level whose own tags are closed to them.
  const passing = holdsObjects && loaded.error instanceof ApiError && loaded.error.status === 403;
  const tabs = [
    ...(firstTab ? [{ name: firstTab, href: objectLink(catalog, target), current: !onHistory }] : []),
    ...(passing
      ? []
      : [{ name: "History", href: objectLink(catalog, target, [["tab", "history"]]), current: onHistory }]),
  ];
  const tags = loaded.data?.["object-tags"];

  const body = () => {
    const wanted = params.get("column") ?? undefined;
    if (onHistory && wanted !== undefined) {
      return (
        <>
          <p class="muted">
            Only column <bdi class="strong">{wanted}</bdi>. <a href={tabs.at(-1)?.href}>Show the whole table</a>
          </p>
          <HistoryList catalog={catalog} target={{ type: "column", path: target.path, column: [wanted] }} />
        </>
      );
    }
    if (onHistory) return <HistoryList catalog={catalog} target={target} />;
    if (holdsObjects) return <Contents catalog={catalog} target={target} />;
    return (
      <Await of={loaded}>
        {({ columns = [] }) => <Columns catalog={catalog} table={target} {...{ columns, editor, wanted }} />}
      </Await>
    );
  };

  return (
    <main tabIndex={-1}>
      <Heading
        title={target.path?.at(-1) ?? catalog}
        icon={target.type}
        badge={mirror ? `Mirrored ${noun}` : capitalised(noun)}
        trail={trailOf(catalog, target)}
      >
        {holdsObjects && (
          <a class="button" href={link(catalog, "coverage", repeated("under", target.path ?? []))}>
            <Icon name="coverage" />
            See coverage
          </a>
        )}
      </Heading>
      {loaded.error && !passing ? (
        <Failed error={loaded.error} retry={loaded.retry} />
      ) : (
        <>
          <section class="own-tags" aria-label={`Tags of this ${noun}`}>
            {passing && <span class="muted">You may not see the tags of this {noun}.</span>}
            {tags?.length === 0 && <span class="muted">No tags</span>}
            {tags && <EditableChips catalog={catalog} target={target} tags={tags} editor={editor} />}
          </section>
          <Tabs label="Views of this object" tabs={tabs} />
          {body()}
        </>
      )}
      {editor.dialog}
    </main>
  );
}
