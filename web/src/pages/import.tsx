import { useState } from "preact/hooks";
import { ApiError } from "../api/http";
import { type ImportReport, importFile, type WideForm } from "../api/import";
import type { Counts } from "../api/types";
import { useAction } from "../lib/load";
import { capitalised, counted, number } from "../lib/names";
import { link } from "../lib/route";
import { ObjectName, TagName } from "../ui/chips";
import { Icon } from "../ui/icon";
import { LongTable } from "../ui/long-table";
import { Check, Heading } from "../ui/parts";
import { Loading, Notice } from "../ui/states";
import { Difference } from "./history";
import { emptyWideForm, WideFields } from "./import-wide";
import type { PageProps } from "./page";

const example = `namespace,table,column,tag,value
sales,customers,email,pii,email
sales,customers,,quality,gold
sales,,,owner,sales-team`;

/** A file as it was read for the preview, so that what is confirmed is what was shown. */
interface Preview {
  name: string;
  bytes: Blob;
  wide?: WideForm;
  report: ImportReport;
}

const changesIn = ({ added, changed, removed }: Counts) => added + changed + removed;

function Refusal({ error }: { error: Error }) {
  const faults = error instanceof ApiError ? error.faults : [];
  return (
    <Notice tone="error">
      {faults.length > 0 ? <strong>Nothing was changed. Mend the file, and upload it again.</strong> : error.message}
      <ul class="faults">
        {faults.map(({ line, message }) => (
          <li key={`${line} ${message}`}>
            <span class="muted">Line {line}</span> {message}
          </li>
        ))}
      </ul>
    </Notice>
  );
}

function Report({ catalog, report }: { catalog: string; report: ImportReport }) {
  const ignored = report["ignored-columns"];
  return (
    <>
      <dl class="counts">
        {(["added", "changed", "removed", "unchanged"] as const).map((outcome) => (
          <div key={outcome} class="card">
            <dt>{capitalised(outcome)}</dt>
            <dd>{number(report[outcome])}</dd>
          </div>
        ))}
      </dl>
      {ignored.length > 0 && <p class="hint">These columns of the file are not used: {ignored.join(", ")}.</p>}
      {report.changes.length < changesIn(report) && (
        <p class="hint">The first {counted(report.changes.length, "change")} are listed.</p>
      )}
      {report.changes.length === 0 ? (
        <Notice tone="success">The catalog already agrees with this file.</Notice>
      ) : (
        <LongTable
          label="Changes"
          rows={report.changes}
          head={
            <>
              <th class="w-line right">Line</th>
              <th class="w-type">Change</th>
              <th>Object</th>
              <th class="w-tag">Tag</th>
              <th>Values</th>
            </>
          }
          cells={(change) => (
            <>
              <td class="muted right">{change.line}</td>
              <td>{capitalised(change.outcome)}</td>
              <td>
                <ObjectName catalog={catalog} target={change.target} />
              </td>
              <td>
                <TagName catalog={catalog} name={change.tag} />
              </td>
              <td>
                <Difference before={change["old-values"]} after={change["new-values"]} />
              </td>
            </>
          )}
        />
      )}
    </>
  );
}

export function ImportPage({ catalog }: PageProps) {
  const [isWide, setIsWide] = useState(false);
  const [wideForm, setWideForm] = useState(emptyWideForm);
  const [preview, setPreview] = useState<Preview>();
  const [applied, setApplied] = useState<Counts>();
  const action = useAction();

  const check = (file: File) =>
    action.run(async () => {
      setApplied(undefined);
      const bytes = new Blob([await file.arrayBuffer()]);
      const wide = isWide ? wideForm : undefined;
      setPreview({ name: file.name, bytes, wide, report: await importFile(catalog, bytes, wide, true) });
    });
  const apply = ({ bytes, wide }: Preview) =>
    action.run(async () => {
      setApplied(await importFile(catalog, bytes, wide, false));
      setPreview(undefined);
    });

  if (preview) {
    const changes = changesIn(preview.report);
    return (
      <main tabIndex={-1}>
        <Heading title={preview.name} icon="upload" about="This is what would change. Nothing has been written yet.">
          <button type="button" onClick={() => action.run(async () => setPreview(undefined))}>
            Cancel
          </button>
          <button
            type="button"
            class="primary"
            disabled={!changes}
            aria-busy={action.busy}
            onClick={() => apply(preview)}
          >
            Apply {counted(changes, "change")}
          </button>
        </Heading>
        {action.error && <Refusal error={action.error} />}
        <Report catalog={catalog} report={preview.report} />
      </main>
    );
  }
  return (
    <main tabIndex={-1} class="narrow">
      <Heading title="Import" about="Set many tags from a spreadsheet. You see what would change before it does." />
      {applied && (
        <Notice tone="success">
          Imported: {number(applied.added)} added, {number(applied.changed)} changed, {number(applied.removed)} removed.{" "}
          <a href={link(catalog, "history")}>See the history</a>
        </Notice>
      )}
      {action.error && <Refusal error={action.error} />}
      {action.busy && <Loading />}
      <div class="drop-zone" hidden={action.busy}>
        <Icon name="upload" />
        <strong>Drop a CSV file here, or choose one</strong>
        <span class="muted">Separated by commas, semicolons or tabs, as spreadsheets save them</span>
        <input
          type="file"
          aria-label="Spreadsheet"
          accept=".csv,.tsv,.txt"
          onChange={({ currentTarget: input }) => {
            const file = input.files?.[0];
            if (file) check(file);
            // So that the same file, once mended, can be chosen again.
            input.value = "";
          }}
        />
      </div>
      <section class="card padded fields" aria-label="The form of the file">
        <Check checked={isWide} onChange={setIsWide}>
          My file has a column for each tag
        </Check>
        {isWide ? (
          <WideFields catalog={catalog} form={wideForm} onChange={setWideForm} />
        ) : (
          <>
            <pre>{example}</pre>
            <p class="hint">
              One assignment on each row. Add an <code>action</code> column with <code>unset</code> to take a tag off.
              All rows are applied together, or none.
            </p>
          </>
        )}
      </section>
    </main>
  );
}
