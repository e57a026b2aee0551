import * as api from "../../api/calls";
import type { Query, Tagged } from "../../api/types";
import { useLoad } from "../../lib/load";
import { dotted, levelsOf } from "../../lib/names";
import { link, objectLink } from "../../lib/route";
import { Icon } from "../../ui/icon";
import { Await } from "../../ui/states";
import { queryParams } from "../search/query";

const shown = 50;
const typingPauseMs = 200;

async function find(catalog: string, query: Query, signal: AbortSignal) {
  await new Promise((resolve) => setTimeout(resolve, typingPauseMs));
  const pager = api.search(catalog, query, shown);
  const rows: Tagged[] = [];
  let next: string | undefined;
  do {
    const page = await pager(next, signal);
    rows.push(...page.rows);
    next = page.next;
  } while (next && rows.length < shown);
  return rows;
}

/** The first objects of a catalog whose names hold the text. */
export function Matches({ catalog, name }: { catalog: string; name: string }) {
  const query: Query = { all: [], none: [], name, view: "effective" };
  const types: Query["types"] = ["namespace", "table-like", "view", "stage", "connection"];
  const found = useLoad([catalog, name], (signal) => find(catalog, { ...query, types }, signal));
  return (
    <nav class="matches" aria-label="Matches">
      <Await of={found}>
        {(rows) => (
          <>
            {rows.map(({ target }) => (
              <a key={objectLink(catalog, target)} href={objectLink(catalog, target)}>
                <Icon name={target.type} />
                <bdi>{levelsOf(target).at(-1)}</bdi>
                <bdi class="muted">{dotted(levelsOf(target).slice(0, -1))}</bdi>
              </a>
            ))}
            {rows.length === 0 && <p class="hint">Nothing in {catalog} has such a name.</p>}
            <a class="further" href={link(catalog, "search", queryParams(query))}>
              All matches, with columns
            </a>
          </>
        )}
      </Await>
    </nav>
  );
}
