import type { WideForm } from "../api/import";
import { IconButton } from "../ui/icon";
import { TagSelect } from "../ui/parts";
import { useTags } from "./page";

export const emptyWideForm: WideForm = {
  namespace: "",
  "namespace-column": "",
  "table-column": "",
  "column-column": "",
  null: "",
  tags: {},
};

const texts = [
  ["table-column", "Header of the table names", "table"],
  ["column-column", "Header of the column names", "column"],
  ["namespace-column", "Header of the namespaces", "namespace"],
  ["namespace", "Or one namespace for all rows", "sales"],
  ["null", "Text that means an empty cell", "NA"],
] as const;

export function WideFields(props: { catalog: string; form: WideForm; onChange: (form: WideForm) => void }) {
  const { catalog, form, onChange } = props;
  const unused = useTags(catalog).data?.filter(({ name }) => !Object.hasOwn(form.tags, name)) ?? [];
  const setHeader = (tag: string, header: string) => onChange({ ...form, tags: { ...form.tags, [tag]: header } });
  const remove = (tag: string) => {
    const { [tag]: _, ...tags } = form.tags;
    onChange({ ...form, tags });
  };
  return (
    <>
      <div class="pairs spaced">
        {texts.map(([field, label, hint]) => (
          <label key={field}>
            {label}
            <input
              placeholder={hint}
              value={form[field]}
              onInput={(event) => onChange({ ...form, [field]: event.currentTarget.value })}
            />
          </label>
        ))}
      </div>
      <fieldset>
        <legend>Tags to read. An empty cell leaves the tag alone.</legend>
        {Object.entries(form.tags).map(([tag, header]) => (
          <div key={tag} class="row">
            <bdi class="strong">{tag}</bdi>
            <span class="muted grow">from the column headed</span>
            <input
              aria-label={`Header of ${tag}`}
              value={header}
              onInput={(event) => setHeader(tag, event.currentTarget.value)}
            />
            <IconButton icon="close" label={`Remove ${tag}`} onClick={() => remove(tag)} />
          </div>
        ))}
        <TagSelect tags={unused} value="" none="Add a tag…" onChange={(tag) => setHeader(tag, tag)} />
      </fieldset>
    </>
  );
}
