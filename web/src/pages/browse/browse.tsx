import { useState } from "preact/hooks";
import { linkedObject } from "../../lib/route";
import { SearchBox } from "../../ui/parts";
import type { PageProps } from "../page";
import { Matches } from "./matches";
import { ObjectPage } from "./object";
import { Tree } from "./tree";

export function BrowsePage({ catalog, catalogs, params }: PageProps) {
  const [name, setName] = useState("");
  const target = linkedObject(params);
  const mirror = catalogs.some((each) => each.name === catalog && each.mirror);
  return (
    <div class="split">
      <aside>
        <SearchBox label="Find by name" value={name} onInput={setName} />
        {name.trim() && <Matches catalog={catalog} name={name.trim()} />}
        <Tree catalogs={catalogs} catalog={catalog} target={target} hidden={name.trim() !== ""} />
      </aside>
      <ObjectPage
        key={JSON.stringify([catalog, target])}
        catalog={catalog}
        target={target}
        mirror={mirror}
        params={params}
      />
    </div>
  );
}
