import { useState } from "preact/hooks";
import * as api from "../../api/calls";
import type { Tag, Usage } from "../../api/types";
import { useLoad } from "../../lib/load";
import { counted, number, shownValue } from "../../lib/names";
import { link, tagLink } from "../../lib/route";
import { tagColour } from "../../ui/chips";
import { Icon } from "../../ui/icon";
import { LongTable } from "../../ui/long-table";
import { Heading, Tabs } from "../../ui/parts";
import { Await, Empty } from "../../ui/states";
import { HistoryList } from "../history";
import { type PageProps, useMay } from "../page";
import { queryParams } from "../search/query";
import { DropDialog } from "./drop";
import { EditDialog } from "./form";
import { AllowedValues, appliesTo } from "./summary";

/** The allowed values in their order, used or not, and then the others, the commonest first. */
function usageRows(tag: Tag, usage: Usage): Usage["values"] {
  const rows = new Map(tag["allowed-values"].map((value) => [value, { value, count: 0, allowed: true }]));
  for (const row of [...usage.values].sort((left, right) => right.count - left.count)) rows.set(row.value, row);
  return [...rows.values()];
}

function UsageTable({ catalog, tag }: { catalog: string; tag: Tag }) {
  const usage = useLoad([catalog, tag.name], (signal) => api.usage(catalog, tag.name, signal));
  const carriers = (value: string) =>
    link(catalog, "search", queryParams({ all: [{ tag: tag.name, values: [value] }], none: [], view: "direct" }));
  return (
    <Await of={usage}>
      {(data) =>
        data.total === 0 ? (
          <Empty icon="tag" title="Not in use yet">
            <p>
              <a href={link(catalog, "browse")}>Browse</a> to an object to set it, or{" "}
              <a href={link(catalog, "import")}>import a spreadsheet</a>.
            </p>
          </Empty>
        ) : (
          <LongTable
            label="Usage"
            rows={usageRows(tag, data)}
            head={
              <>
                <th class="w-name">Value</th>
                <th class="w-type right">Set on</th>
                <th>Share of {counted(data.total, "assignment")}</th>
              </>
            }
            cells={({ value, count, allowed }) => (
              <>
                <td title={value}>
                  <a href={carriers(value)}>{shownValue(value)}</a>
                  {!allowed && <span class="badge warn">No longer allowed</span>}
                </td>
                <td class="right">{number(count)}</td>
                <td>
                  <div class="share" style={{ ...tagColour(tag.name), "--share": `${(100 * count) / data.total}%` }} />
                </td>
              </>
            )}
          />
        )
      }
    </Await>
  );
}

export function TagPage({ catalog, params }: PageProps) {
  const name = params.get("name") ?? "";
  const loaded = useLoad([catalog, name], (signal) => api.tag(catalog, name, signal));
  const may = useMay(catalog, { tag: name });
  const [dialog, setDialog] = useState<{ kind: "edit" | "drop"; tag: Tag }>();
  const onHistory = params.get("tab") === "history";
  const tag = loaded.data;
  const close = () => setDialog(undefined);
  return (
    <main tabIndex={-1}>
      <Heading title={name} icon="tag" about={tag?.comment} trail={[["Tags", link(catalog, "tags")]]}>
        {tag && (
          <a class="button" href={link(catalog, "coverage", [["tag", name]])}>
            <Icon name="coverage" />
            See coverage
          </a>
        )}
        {tag && may("TAG_WRITE") && (
          <button type="button" onClick={() => setDialog({ kind: "edit", tag })}>
            Edit or rename
          </button>
        )}
        {tag && may("TAG_DROP") && (
          <button type="button" class="risky" onClick={() => setDialog({ kind: "drop", tag })}>
            Drop
          </button>
        )}
      </Heading>
      <Await of={loaded}>
        {(shown) => (
          <>
            <dl class="facts card">
              <dt>Values</dt>
              <dd>
                <AllowedValues tag={shown} most={40} />
              </dd>
              <dt>Applies to</dt>
              <dd>{appliesTo(shown)}</dd>
              <dt>Inherited</dt>
              <dd>{shown.inherit === false ? "No, it stays where it is set" : "Yes, the nearest value wins"}</dd>
            </dl>
            <Tabs
              label="Views of this tag"
              tabs={[
                { name: "Usage", href: tagLink(catalog, name), current: !onHistory },
                { name: "History", href: `${tagLink(catalog, name)}&tab=history`, current: onHistory },
              ]}
            />
            {onHistory ? <HistoryList catalog={catalog} tag={name} /> : <UsageTable catalog={catalog} tag={shown} />}
          </>
        )}
      </Await>
      {dialog?.kind === "edit" && <EditDialog catalog={catalog} tag={dialog.tag} onClose={close} />}
      {dialog?.kind === "drop" && <DropDialog catalog={catalog} name={dialog.tag.name} onClose={close} />}
    </main>
  );
}
