import { useState } from "preact/hooks";
import * as api from "../../api/calls";
import type { Query } from "../../api/types";
import { useAction, useLoad, usePaged } from "../../lib/load";
import { capitalised, counted, nouns, number } from "../../lib/names";
import { link, replace } from "../../lib/route";
import { Chips, ObjectName } from "../../ui/chips";
import { Icon } from "../../ui/icon";
import { PagedTable } from "../../ui/long-table";
import { Heading } from "../../ui/parts";
import { Empty, ErrorNotice } from "../../ui/states";
import { toast, toastError } from "../../ui/toast";
import { type PageProps, useTags } from "../page";
import { downloadMatches } from "./download";
import { Filters } from "./filters";
import { linkedQuery, queryParams } from "./query";

async function copyLink(): Promise<void> {
  try {
    await navigator.clipboard.writeText(location.href);
    toast("Link copied. Whoever opens it sees the matches that they may read.");
  } catch {
    toastError("The browser keeps the clipboard closed. Copy the link from the address bar.");
  }
}

function Results({ catalog, query }: { catalog: string; query: Query }) {
  const found = usePaged([catalog, query], api.search(catalog, query, 200));
  const total = useLoad([catalog, query], (signal) => api.count(catalog, query, signal)).data;
  const download = useAction();
  const [saved, setSaved] = useState(0);
  const save = () => {
    setSaved(0);
    download.run(() => downloadMatches(catalog, query, setSaved));
  };
  return (
    <>
      <Heading title="Search" about={total === undefined ? "\u00a0" : `${counted(total, "object")} found`}>
        <button type="button" onClick={copyLink}>
          <Icon name="link" />
          Copy link
        </button>
        <button type="button" disabled={!found.data?.length} aria-busy={download.busy} onClick={save}>
          <Icon name="download" />
          {download.busy ? `${number(saved)} rows…` : "Download CSV"}
        </button>
      </Heading>
      <ErrorNotice error={download.error} />
      <PagedTable
        label="Results"
        of={found}
        empty={
          <Empty icon="search" title="Nothing matches">
            <p>Take a filter away to widen the search. Only objects that you may read are shown.</p>
          </Empty>
        }
        head={
          <>
            <th class="w-name">Object</th>
            <th class="w-kind">Kind</th>
            <th>Tags</th>
          </>
        }
        cells={({ target, "object-tags": tags }) => (
          <>
            <td>
              <ObjectName catalog={catalog} target={target} />
            </td>
            <td class="muted">{capitalised(nouns[target.type])}</td>
            <td>
              <Chips catalog={catalog} tags={tags} />
            </td>
          </>
        )}
      />
    </>
  );
}

export function SearchPage({ catalog, params }: PageProps) {
  const tags = useTags(catalog).data ?? [];
  const query = linkedQuery(params);
  const show = (next: Query) => replace(link(catalog, "search", queryParams(next)));
  return (
    <div class="split">
      <Filters catalog={catalog} tags={tags} query={query} onChange={show} />
      <main tabIndex={-1}>
        {queryParams(query).length > 0 ? (
          <Results catalog={catalog} query={query} />
        ) : (
          <>
            <Heading title="Search" about="Find objects by the tags that they have or lack." />
            <Empty icon="search" title="What are you looking for?">
              <p>Choose filters, or start from a tag.</p>
              <div class="row">
                {tags.slice(0, 8).map(({ name }) => (
                  <a key={name} class="button" href={link(catalog, "search", [["has", name]])}>
                    Has {name}
                  </a>
                ))}
              </div>
            </Empty>
          </>
        )}
      </main>
    </div>
  );
}
