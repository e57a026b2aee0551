import { useEffect } from "preact/hooks";
import * as api from "../../api/calls";
import type { Query } from "../../api/types";
import { usePaged } from "../../lib/load";
import { dotted, levelsOf } from "../../lib/names";
import { link, objectLink } from "../../lib/route";
import { Icon } from "../../ui/icon";
import { Await, Loading } from "../../ui/states";
import { queryParams } from "../search/query";

const shown = 50;
const typingPauseMs = 200;

/** The first objects of a catalog whose names hold the text. */
export function Matches({ catalog, name }: { catalog: string; name: string }) {
  const query: Query = { all: [], none: [], name, view: "effective" };
  const types: Query["types"] = ["namespace", "table-like", "view", "stage", "connection"];
  const found = usePaged([catalog, name], async (token, signal) => {
    if (!token) await new Promise((resolve) => setTimeout(resolve, typingPauseMs));
    return api.search(catalog, { ...query, types }, shown)(token, signal);
  });
  const more = found.data && found.data.length < shown ? found.more : undefined;
  useEffect(() => more?.());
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
            {more && <Loading />}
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
