import { useLayoutEffect, useRef, useState } from "preact/hooks";
import * as api from "../../api/calls";
import type { ObjectTag, Tag, Target } from "../../api/types";
import { refresh } from "../../lib/load";
import { counted, fullName, nouns, shownValue } from "../../lib/names";
import { link } from "../../lib/route";
import { Dialog } from "../../ui/dialog";
import { TagSelect } from "../../ui/parts";
import { Await } from "../../ui/states";
import { toast } from "../../ui/toast";
import { useTags } from "../page";

export interface Subject {
  target: Target;
  tags: ObjectTag[];
}

interface Props {
  catalog: string;
  /** One object, or columns of one table. */
  subjects: Subject[];
  onClose: () => void;
}

function described(catalog: string, subjects: Subject[]): string {
  const [only] = subjects;
  return only && subjects.length === 1 ? fullName(catalog, only.target) : counted(subjects.length, "column");
}

function Choices(props: { legend: string; options: [string, string][]; value?: string; onPick: (v: string) => void }) {
  return (
    <fieldset>
      <legend>{props.legend}</legend>
      <div class="choices">
        {props.options.map(([value, label]) => (
          <label key={value} class="check">
            <input type="radio" name="choice" checked={value === props.value} onChange={() => props.onPick(value)} />
            <bdi>{label}</bdi>
          </label>
        ))}
      </div>
    </fieldset>
  );
}

const mostChoices = 30;

function ValueField({ tag, value, onPick }: { tag: Tag; value?: string; onPick: (value: string) => void }) {
  const allowed = tag["allowed-values"];
  if (!tag["any-value"] && allowed.length <= mostChoices) {
    const options = allowed.map((each): [string, string] => [each, shownValue(each)]);
    return <Choices legend="Value" options={options} value={value} onPick={onPick} />;
  }
  return (
    <label>
      Value
      <input required list="allowed" value={value ?? ""} onInput={(event) => onPick(event.currentTarget.value)} />
      <datalist id="allowed">
        {allowed.map((each) => (
          <option key={each} value={each} />
        ))}
      </datalist>
    </label>
  );
}

export function SetDialog({ catalog, subjects, current, onClose }: Props & { current?: ObjectTag }) {
  const tags = useTags(catalog);
  const [name, setName] = useState(current?.tag.name);
  const [value, setValue] = useState(current?.allowed === false ? undefined : current?.values[0]);
  const type = subjects[0]?.target.type ?? "column";
  const fitting = tags.data?.filter((each) => each["target-types"].includes(type)) ?? [];
  const tag = name === undefined ? fitting[0] : fitting.find((each) => each.name === name);
  const subject = described(catalog, subjects);

  // The fields arrive after the dialog has opened.
  const first = useRef<HTMLLabelElement>(null);
  const ready = tags.data !== undefined;
  useLayoutEffect(() => {
    if (ready) first.current?.focus();
  }, [ready]);

  const submit = async () => {
    if (!tag || value === undefined) return;
    await api.batch(
      catalog,
      subjects.map(({ target }) => ({ op: "set", tag: tag.name, target, values: [value] })),
    );
    refresh();
    onClose();
    toast(`Set ${tag.name} to ${shownValue(value)} on ${subject}.`);
  };
  const pickTag = (picked: string) => {
    setName(picked);
    setValue(undefined);
  };
  const disabled = !tag || value === undefined;
  return (
    <Dialog title="Set a tag" subject={`On ${subject}`} submit="Set" onSubmit={submit} {...{ disabled, onClose }}>
      <Await of={tags}>
        {() =>
          fitting.length === 0 ? (
            <p>
              No tag that you may read fits a {nouns[type]}. <a href={link(catalog, "tags")}>See the tags</a>
            </p>
          ) : (
            <>
              <label ref={first} for="tag-to-set">
                Tag
                <TagSelect id="tag-to-set" tags={fitting} value={name ?? tag?.name ?? ""} onChange={pickTag} />
                {tag?.comment && <span class="hint">{tag.comment}</span>}
              </label>
              {tag ? <ValueField tag={tag} value={value} onPick={setValue} /> : <p>You may not read this tag.</p>}
            </>
          )
        }
      </Await>
    </Dialog>
  );
}

export function UnsetDialog({ catalog, subjects, onClose }: Props) {
  const carriers = new Map<string, Subject[]>();
  for (const subject of subjects) {
    for (const { tag, "apply-method": method } of subject.tags) {
      if (method !== "MANUAL") continue;
      if (!carriers.has(tag.name)) carriers.set(tag.name, []);
      carriers.get(tag.name)?.push(subject);
    }
  }
  const [name, setName] = useState<string | undefined>([...carriers.keys()][0]);
  const submit = async () => {
    if (name === undefined) return;
    const chosen = carriers.get(name) ?? [];
    await api.batch(
      catalog,
      chosen.map(({ target }) => ({ op: "unset", tag: name, target })),
    );
    refresh();
    onClose();
    toast(`Unset ${name} on ${described(catalog, chosen)}.`);
  };
  const options = [...carriers].map(([tag, on]): [string, string] => [tag, `${tag} (${counted(on.length, "column")})`]);
  const subject = `On ${described(catalog, subjects)}`;
  return (
    <Dialog title="Unset a tag" submit="Unset" disabled={!name} onSubmit={submit} {...{ subject, onClose }}>
      {options.length > 0 ? (
        <Choices legend="Tag" options={options} value={name} onPick={setName} />
      ) : (
        <p>No tag is set directly on this selection. Unset an inherited tag where it comes from.</p>
      )}
    </Dialog>
  );
}
