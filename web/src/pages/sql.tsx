import { useRef, useState } from "preact/hooks";
import { draftKey } from "../api/session";
import { runSql, type SqlResult, type SqlSession } from "../api/sql";
import { downloadCsv } from "../lib/csv";
import { useAction } from "../lib/load";
import { counted } from "../lib/names";
import { Icon } from "../ui/icon";
import { LongTable } from "../ui/long-table";
import { Heading } from "../ui/parts";
import { Empty, Loading, Notice } from "../ui/states";
import type { PageProps } from "./page";

const examples = [
  ["All tags", "SHOW TAGS"],
  [
    "Usage by value",
    "SELECT tag_name, tag_value, count(*) AS objects\nFROM system.tag_references\nGROUP BY tag_name, tag_value\nORDER BY objects DESC",
  ],
  ["Inherited tags", "SELECT *\nFROM system.effective_tags\nWHERE apply_method = 'INHERITED'\nLIMIT 100"],
] as const;

function Result({ result }: { result: SqlResult }) {
  const { columns, rows, warnings, cut } = result;
  const save = () => downloadCsv("result.csv", [columns, ...rows.map((row) => row.map((cell) => cell ?? ""))]);
  return (
    <>
      {warnings.map((warning) => (
        <Notice key={warning} tone="warning">
          {warning}
        </Notice>
      ))}
      {columns.length === 0 ? (
        <Notice tone="success">Done.</Notice>
      ) : (
        <>
          <div class="toolbar">
            <span class="muted grow" role="status">
              {cut && "Only the first "}
              {counted(rows.length, "row")}
            </span>
            <button type="button" onClick={save}>
              <Icon name="download" />
              Download CSV
            </button>
          </div>
          <LongTable
            label="Result"
            rows={rows}
            head={columns.map((name, index) => (
              <th key={index} class="w-field code" title={name}>
                {name}
              </th>
            ))}
            cells={(row) =>
              row.map((cell, index) => (
                <td key={index} class={cell === null ? "muted code" : "code"} title={cell ?? undefined}>
                  {cell ?? "NULL"}
                </td>
              ))
            }
          />
        </>
      )}
    </>
  );
}

export function SqlPage({ catalog }: PageProps) {
  const [text, setText] = useState(sessionStorage.getItem(draftKey) ?? "");
  const [session, setSession] = useState<SqlSession>({ catalog, database: "default" });
  const [result, setResult] = useState<SqlResult>();
  const box = useRef<HTMLTextAreaElement>(null);
  const action = useAction();

  const type = (typed: string) => {
    setText(typed);
    sessionStorage.setItem(draftKey, typed);
  };
  const run = (sql: string) =>
    action.run(async () => {
      setResult(undefined);
      const answer = await runSql(sql, session);
      setSession(answer.session);
      setResult(answer);
    });
  const runTyped = () => {
    const { value = "", selectionStart, selectionEnd } = box.current ?? {};
    const sql = value.slice(selectionStart, selectionEnd).trim() || value.trim();
    if (sql) run(sql);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    runTyped();
  };
  const tryOut = (sql: string) => {
    type(sql);
    run(sql);
  };

  return (
    <main tabIndex={-1}>
      <Heading title="SQL" about="Tag statements, and SELECT over the system tables. Table data is never read." />
      <div class="card editor">
        <textarea
          ref={box}
          aria-label="Statement"
          rows={6}
          spellcheck={false}
          placeholder="ALTER TABLE sales.orders SET TAG quality = 'gold'"
          value={text}
          onInput={(event) => type(event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        <footer>
          <span class="muted grow">
            Catalog <bdi class="strong">{session.catalog}</bdi>, database <bdi class="strong">{session.database}</bdi>
          </span>
          <span class="hint">Ctrl+Enter runs the statement, or the selection</span>
          <button type="button" class="primary" disabled={!text.trim()} aria-busy={action.busy} onClick={runTyped}>
            Run
          </button>
        </footer>
      </div>
      {action.error && (
        <Notice tone="error">
          <pre>{action.error.message}</pre>
        </Notice>
      )}
      {action.busy && <Loading />}
      {result && <Result result={result} />}
      {!result && !action.busy && !action.error && (
        <Empty icon="sql" title="Run a statement">
          <p>Or start from an example.</p>
          <div class="row">
            {examples.map(([label, sql]) => (
              <button key={label} type="button" onClick={() => tryOut(sql)}>
                {label}
              </button>
            ))}
          </div>
        </Empty>
      )}
    </main>
  );
}
