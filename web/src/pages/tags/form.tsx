import { useState } from "preact/hooks";
import * as api from "../../api/calls";
import { ApiError } from "../../api/http";
import type { Definition, Tag } from "../../api/types";
import { fromLines, toLines } from "../../lib/lines";
import { refresh } from "../../lib/load";
import { capitalised, nouns, targetTypes } from "../../lib/names";
import { go, replace, tagLink } from "../../lib/route";
import { Dialog } from "../../ui/dialog";
import { Check, toggled } from "../../ui/parts";
import { Notice } from "../../ui/states";
import { toast } from "../../ui/toast";
import { AllowedValues } from "./summary";

interface Draft {
  name: string;
  comment: string;
  anyValue: boolean;
  lines: string;
  inherit: boolean;
}

function draftOf(tag?: Tag): Draft {
  return {
    name: tag?.name ?? "",
    comment: tag?.comment ?? "",
    anyValue: tag?.["any-value"] ?? false,
    lines: toLines(tag?.["allowed-values"] ?? []),
    inherit: tag?.inherit ?? true,
  };
}

function valuesOf(draft: Draft): Partial<Definition> {
  return draft.anyValue ? { "any-value": true } : { "allowed-values": fromLines(draft.lines) };
}

/** Only what was typed is sent, so that saving keeps what someone else did to the other fields. */
function edits(from: Draft, to: Draft): Partial<Definition> {
  return {
    ...(to.name !== from.name && { name: to.name.trim() }),
    ...(to.comment !== from.comment && { comment: to.comment }),
    ...(to.inherit !== from.inherit && { inherit: to.inherit }),
    ...((to.anyValue !== from.anyValue || to.lines !== from.lines) && valuesOf(to)),
  };
}

function DraftFields({ draft, onChange }: { draft: Draft; onChange: (draft: Draft) => void }) {
  const typed = (field: "name" | "comment" | "lines") => (event: { currentTarget: { value: string } }) =>
    onChange({ ...draft, [field]: event.currentTarget.value });
  return (
    <>
      <label>
        Name
        <input required spellcheck={false} placeholder="sensitivity" value={draft.name} onInput={typed("name")} />
      </label>
      <label>
        Comment
        <textarea rows={2} placeholder="What the tag says" value={draft.comment} onInput={typed("comment")} />
      </label>
      {!draft.anyValue && (
        <label>
          Allowed values, one on each line
          <textarea required rows={5} spellcheck={false} value={draft.lines} onInput={typed("lines")} />
        </label>
      )}
      <Check checked={draft.anyValue} onChange={(anyValue) => onChange({ ...draft, anyValue })}>
        Allow any text as the value
      </Check>
      <Check checked={draft.inherit} onChange={(inherit) => onChange({ ...draft, inherit })}>
        Objects inherit it from their namespace or table
      </Check>
    </>
  );
}

export function CreateDialog({ catalog, onClose }: { catalog: string; onClose: () => void }) {
  const [draft, setDraft] = useState(draftOf());
  const [types, setTypes] = useState(targetTypes);
  const submit = async () => {
    const name = draft.name.trim();
    const { comment, inherit } = draft;
    await api.createTag(catalog, { name, comment, inherit, "target-types": types, ...valuesOf(draft) });
    toast(`Created ${name}.`);
    go(tagLink(catalog, name));
  };
  return (
    <Dialog title="New tag" submit="Create" disabled={types.length === 0} onSubmit={submit} onClose={onClose}>
      <DraftFields draft={draft} onChange={setDraft} />
      <fieldset>
        <legend>Applies to (cannot be changed later)</legend>
        <div class="row">
          {targetTypes.map((type) => (
            <Check key={type} checked={types.includes(type)} onChange={(on) => setTypes(toggled(types, type, on))}>
              {capitalised(nouns[type])}s
            </Check>
          ))}
        </div>
      </fieldset>
    </Dialog>
  );
}

export function EditDialog({ catalog, tag, onClose }: { catalog: string; tag: Tag; onClose: () => void }) {
  const [opened] = useState(tag);
  const [draft, setDraft] = useState(draftOf(tag));
  const [theirs, setTheirs] = useState<Tag>();
  const submit = async () => {
    const changes = edits(draftOf(opened), draft);
    try {
      await api.updateTag(catalog, theirs ?? opened, changes);
    } catch (thrown) {
      if (thrown instanceof ApiError && thrown.type === "NoSuchTagException") {
        throw new Error("Someone else renamed or dropped this tag while you were editing. Nothing was saved.");
      }
      if (!(thrown instanceof ApiError) || thrown.type !== "TagVersionMismatchException") throw thrown;
      return setTheirs(await api.tag(catalog, opened.name));
    }
    onClose();
    if (changes.name) replace(tagLink(catalog, changes.name));
    refresh();
    toast(`Saved ${changes.name ?? opened.name}.`);
  };
  return (
    <Dialog title="Edit or rename" submit={theirs ? "Save anyway" : "Save"} onSubmit={submit} onClose={onClose}>
      <DraftFields draft={draft} onChange={setDraft} />
      <p class="hint">A new name keeps the assignments. Objects keep a value that you remove, marked as not allowed.</p>
      {theirs && (
        <Notice tone="warning">
          <strong>Someone else changed this tag while you were editing.</strong> What you typed is kept here and is not
          saved yet. Saving replaces only the fields that you changed. The tag is now:
          <dl class="facts">
            <dt>Comment</dt>
            <dd>{theirs.comment || "None"}</dd>
            <dt>Values</dt>
            <dd>
              <AllowedValues tag={theirs} most={50} />
            </dd>
            <dt>Inherited</dt>
            <dd>{theirs.inherit === false ? "No" : "Yes"}</dd>
          </dl>
        </Notice>
      )}
    </Dialog>
  );
}
