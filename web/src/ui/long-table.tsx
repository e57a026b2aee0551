import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import type { Paged } from "../lib/load";
import { Await } from "./states";
import { useWindow } from "./window";

/** As `.long td` in the style sheet. */
const rowPixels = 42;

interface Props<Row> {
  label: string;
  head: ComponentChildren;
  rows: Row[];
  cells: (row: Row, index: number) => ComponentChildren;
  selected?: (row: Row) => boolean;
  /** The index of a row to scroll to. */
  reveal?: number;
  /** Called when the last row comes near. */
  more?: () => void;
}

/** A table of any length, of which only the rows in sight are drawn. */
export function LongTable<Row>({ label, head, rows, cells, selected, reveal = -1, more }: Props<Row>) {
  const { first, end, before, after, scroller, onScroll } = useWindow<HTMLDivElement>(rows.length, rowPixels);
  useEffect(() => {
    if (end === rows.length) more?.();
  });
  useEffect(() => {
    if (reveal >= 0) scroller.current?.scrollTo(0, (reveal - 3) * rowPixels);
  }, [reveal, scroller]);
  return (
    <div class="card long" ref={scroller} onScroll={onScroll}>
      <table aria-label={label} aria-rowcount={more ? -1 : rows.length + 1}>
        <thead>
          <tr aria-rowindex={1}>{head}</tr>
        </thead>
        <tbody style={{ "--before": before, "--after": after }}>
          {rows.slice(first, end).map((row, offset) => (
            <tr key={first + offset} aria-rowindex={first + offset + 2} class={selected?.(row) ? "selected" : ""}>
              {cells(row, first + offset)}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

type PagedProps<Row> = Omit<Props<Row>, "rows" | "more"> & { of: Paged<Row>; empty: ComponentChildren };

/** A LongTable that loads as it scrolls. */
export function PagedTable<Row>({ of, empty, ...table }: PagedProps<Row>) {
  return (
    <Await of={of}>{(rows) => (rows.length > 0 ? <LongTable {...table} rows={rows} more={of.more} /> : empty)}</Await>
  );
}
