import { useState } from "preact/hooks";
import * as api from "../../api/calls";
import type { Tag } from "../../api/types";
import { refresh, useLoad } from "../../lib/load";
import { TagName } from "../../ui/chips";
import { Icon } from "../../ui/icon";
import { LongTable } from "../../ui/long-table";
import { Heading, SearchBox, Time } from "../../ui/parts";
import { Await, Empty } from "../../ui/states";
import { toast, toastError } from "../../ui/toast";
import { type PageProps, useMay, useTags } from "../page";
import { CreateDialog } from "./form";
import { AllowedValues, appliesTo } from "./summary";

function Dropped({ catalog }: { catalog: string }) {
  const dropped = useLoad([catalog], (signal) => api.droppedTags(catalog, signal)).data ?? [];
  // Only the latest of a name can come back, and they arrive latest first.
  const latest = dropped.filter(({ name }, index) => dropped.findIndex((each) => each.name === name) === index);
  if (latest.length === 0) return null;
  const undrop = async (name: string) => {
    await api.undropTag(catalog, name);
    refresh();
    toast(`${name} is back, with its assignments.`);
  };
  return (
    <section class="dropped" aria-label="Recently dropped">
      <h2>Recently dropped</h2>
      <ul class="card">
        {latest.map(({ name, "dropped-at": when }) => (
          <li key={name}>
            <bdi class="strong">{name}</bdi>
            <span class="muted grow">
              <Time iso={when} />
            </span>
            <button type="button" aria-label={`Undrop ${name}`} onClick={() => undrop(name).catch(toastError)}>
              Undrop
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}

function TagTable({ catalog, tags }: { catalog: string; tags: Tag[] }) {
  if (tags.length === 0) return <Empty icon="search" title="No tag matches" />;
  return (
    <LongTable
      label="Tags"
      rows={tags}
      head={
        <>
          <th class="w-tag">Name</th>
          <th>Comment</th>
          <th>Values</th>
          <th class="w-column">Applies to</th>
        </>
      }
      cells={(tag) => (
        <>
          <td>
            <TagName catalog={catalog} name={tag.name} />
          </td>
          <td title={tag.comment}>{tag.comment}</td>
          <td>
            <AllowedValues tag={tag} most={6} />
          </td>
          <td class="muted" title={appliesTo(tag)}>
            {appliesTo(tag)}
          </td>
        </>
      )}
    />
  );
}

export function TagListPage({ catalog }: PageProps) {
  const tags = useTags(catalog);
  const mayCreate = useMay(catalog, { type: "catalog" })("TAG_CREATE");
  const [filter, setFilter] = useState("");
  const [creating, setCreating] = useState(false);
  const matches = (tag: Tag) => `${tag.name}\n${tag.comment ?? ""}`.toLowerCase().includes(filter.trim().toLowerCase());
  return (
    <main tabIndex={-1}>
      <Heading title="Tags" about="What objects in this catalog can be classified by.">
        <SearchBox label="Filter tags" value={filter} onInput={setFilter} />
        {mayCreate && (
          <button type="button" class="primary" onClick={() => setCreating(true)}>
            <Icon name="plus" />
            New tag
          </button>
        )}
      </Heading>
      <Await of={tags}>
        {(all) =>
          all.length > 0 ? (
            <TagTable catalog={catalog} tags={all.filter(matches)} />
          ) : (
            <Empty icon="tag" title="No tags yet">
              <p>
                {mayCreate
                  ? "Start with one such as sensitivity, with the values public, internal and confidential."
                  : "This catalog has no tags that you may read."}
              </p>
            </Empty>
          )
        }
      </Await>
      <Dropped catalog={catalog} />
      {creating && <CreateDialog catalog={catalog} onClose={() => setCreating(false)} />}
    </main>
  );
}
