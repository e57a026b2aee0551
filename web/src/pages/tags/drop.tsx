import { useState } from "preact/hooks";
import * as api from "../../api/calls";
import { ApiError } from "../../api/http";
import { refresh, useLoad } from "../../lib/load";
import { counted } from "../../lib/names";
import { go, link } from "../../lib/route";
import { Dialog } from "../../ui/dialog";
import { Await, Notice } from "../../ui/states";
import { toast } from "../../ui/toast";
import { useMay } from "../page";

export function DropDialog({ catalog, name, onClose }: { catalog: string; name: string; onClose: () => void }) {
  const usage = useLoad([catalog, name], (signal) => api.usage(catalog, name, signal));
  const seesAll = useMay(catalog, { type: "catalog" })("CATALOG_MANAGE_METADATA");
  // Assignments are taken only once the user has been told that there are some.
  const [foundInUse, setFoundInUse] = useState(false);
  const submit = async () => {
    try {
      await api.dropTag(catalog, name, foundInUse || Boolean(usage.data?.total));
    } catch (thrown) {
      if (!(thrown instanceof ApiError) || thrown.type !== "TagInUseException") throw thrown;
      setFoundInUse(true);
      return refresh();
    }
    toast(`Dropped ${name}.`);
    go(link(catalog, "tags"));
  };
  return (
    <Dialog title={`Drop ${name}?`} submit="Drop tag" danger disabled={!usage.data} onSubmit={submit} onClose={onClose}>
      <Await of={usage}>
        {({ total }) =>
          total > 0 ? (
            <p>
              <strong>{counted(total, "assignment")}</strong> will go with it
              {seesAll ? "." : ", and any on objects that you may not see."}
            </p>
          ) : (
            <p>{seesAll ? "No object carries this tag." : "No object that you may see carries this tag."}</p>
          )
        }
      </Await>
      {foundInUse && <Notice tone="warning">The tag is in use after all. Drop it again to take those too.</Notice>}
      <p class="muted">Within the server's retention, a catalog manager can undrop it with its assignments.</p>
    </Dialog>
  );
}
