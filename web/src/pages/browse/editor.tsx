import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import * as api from "../../api/calls";
import type { ObjectTag, Target } from "../../api/types";
import { refresh } from "../../lib/load";
import { fullName, levelsOf, nouns } from "../../lib/names";
import { Chips } from "../../ui/chips";
import { Icon } from "../../ui/icon";
import { toast, toastError } from "../../ui/toast";
import { useMay } from "../page";
import { SetDialog, type Subject, UnsetDialog } from "./assign-dialogs";

/** Changes the tags of one object and of its columns. */
export interface Editor {
  maySet: boolean;
  mayUnset: boolean;
  askToSet: (subjects: Subject[], current?: ObjectTag) => void;
  askToUnset: (subjects: Subject[]) => void;
  dialog: ComponentChildren;
}

export function useEditor(catalog: string, object: Target): Editor {
  const may = useMay(catalog, object);
  const [dialog, setDialog] = useState<ComponentChildren>(null);
  const kind = nouns[object.type].toUpperCase();
  const shared = { catalog, onClose: () => setDialog(null) };
  return {
    maySet: may(`${kind}_ATTACH_TAG`),
    mayUnset: may(`${kind}_DETACH_TAG`),
    askToSet: (subjects, current) => setDialog(<SetDialog {...shared} subjects={subjects} current={current} />),
    askToUnset: (subjects) => setDialog(<UnsetDialog {...shared} subjects={subjects} />),
    dialog,
  };
}

async function unset(catalog: string, target: Target, { tag, values, allowed }: ObjectTag): Promise<void> {
  await api.batch(catalog, [{ op: "unset", tag: tag.name, target }]);
  refresh();
  const undo = () => api.batch(catalog, [{ op: "set", tag: tag.name, target, values }]).then(refresh);
  toast(`Unset ${tag.name} on ${fullName(catalog, target)}.`, allowed === false ? undefined : undo);
}

export function EditableChips({ catalog, target, tags, editor }: Subject & { catalog: string; editor: Editor }) {
  const inRow = target.type === "column";
  return (
    <Chips
      catalog={catalog}
      tags={tags}
      onChange={editor.maySet ? (applied) => editor.askToSet([{ target, tags }], applied) : undefined}
      onUnset={editor.mayUnset ? (applied) => unset(catalog, target, applied).catch(toastError) : undefined}
    >
      {editor.maySet && (
        <button
          type="button"
          class={inRow ? "add on-hover" : "add"}
          aria-label={`Add tag to ${levelsOf(target).at(-1) ?? catalog}`}
          onClick={() => editor.askToSet([{ target, tags }])}
        >
          <Icon name="plus" />
          Add tag
        </button>
      )}
    </Chips>
  );
}
