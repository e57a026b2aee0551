import * as api from "../api/calls";
import type { Coverage, Query, Tag, Tally, TargetType } from "../api/types";
import { useLoad } from "../lib/load";
import { counted, dotted, nouns, number, shownValue } from "../lib/names";
import { link, type Params, repeated, replace } from "../lib/route";
import { Icon } from "../ui/icon";
import { LongTable } from "../ui/long-table";
import { Heading, Tabs, TagSelect } from "../ui/parts";
import { Await, Empty } from "../ui/states";
import { type PageProps, useTags } from "./page";
import { queryParams } from "./search/query";

/** What the chart is of. */
interface Scope {
  catalog: string;
  tag: Tag;
  under: string[];
  type: TargetType;
}

/** A stretch of each bar, and the values that it stands for; none for the unclassified. */
interface Band {
  label: string;
  colour: string;
  values?: string[];
}

const seriesColours = 6;

function coverageLink({ catalog, tag, under, type }: Scope): string {
  const params: Params = [["tag", tag.name], ["type", type], ...repeated("under", under)];
  return link(catalog, "coverage", params);
}

function searchLink({ catalog, tag, under, type }: Scope, values?: string[]): string {
  const conditions = values ? { all: [{ tag: tag.name, values }], none: [] } : { all: [], none: [{ tag: tag.name }] };
  const query: Query = { ...conditions, types: [type], under, view: "effective" };
  return link(catalog, "search", queryParams(query));
}

function sum(tallies: Tally[]): Tally {
  const values = new Map<string, number>();
  for (const [value, count] of tallies.flatMap((tally) => Object.entries(tally.values))) {
    values.set(value, (values.get(value) ?? 0) + count);
  }
  const of = (field: "total" | "none" | "not-allowed") => tallies.reduce((all, tally) => all + tally[field], 0);
  return { total: of("total"), none: of("none"), "not-allowed": of("not-allowed"), values: Object.fromEntries(values) };
}

function bandsOf(tag: Tag, whole: Tally): Band[] {
  const used = new Map(Object.entries(whole.values).sort(([, left], [, right]) => right - left));
  const good = tag["any-value"] ? [...used.keys()] : tag["allowed-values"].filter((value) => used.has(value));
  for (const value of good) used.delete(value);
  const own = good.slice(0, seriesColours);
  return [
    ...own.map((value, index) => ({ label: shownValue(value), colour: `series-${index}`, values: [value] })),
    { label: "Other values", colour: "series-other", values: good.slice(seriesColours) },
    { label: "No longer allowed", colour: "series-stale", values: [...used.keys()] },
    { label: "Unclassified", colour: "series-none" },
  ];
}

function sizeOf({ values }: Band, tally: Tally): number {
  const count = (value: string) => (Object.hasOwn(tally.values, value) ? (tally.values[value] ?? 0) : 0);
  return values ? values.reduce((all, value) => all + count(value), 0) : tally.none;
}

/** Rounded down, so that 100% means all. */
function percent({ total, none }: Tally): string {
  return total === 0 ? "–" : `${Math.floor((100 * (total - none)) / total)}%`;
}

function Bar({ bands, tally, scope }: { bands: Band[]; tally: Tally; scope: Scope }) {
  return (
    <div class="bar">
      {bands.map((band) => {
        const size = sizeOf(band, tally);
        const label = `${band.label}: ${counted(size, nouns[scope.type])}`;
        const href = searchLink(scope, band.values);
        return (
          size > 0 && (
            <a key={band.colour} class={band.colour} style={{ flexGrow: size }} href={href} title={label}>
              <span class="unseen">{label}</span>
            </a>
          )
        );
      })}
    </div>
  );
}

function Chart({ coverage, scope }: { coverage: Coverage; scope: Scope }) {
  const field = scope.type === "column" ? "columns" : "tables";
  const whole = sum([coverage.here, ...coverage.namespaces].map((each) => each[field]));
  if (whole.total === 0) {
    return (
      <Empty icon="coverage" title={`No ${field} here`}>
        <p>There are no {field} here that you may read.</p>
      </Empty>
    );
  }
  const bands = bandsOf(scope.tag, whole).filter((band) => sizeOf(band, whole) > 0);
  const direct = coverage.here[field].total;
  return (
    <>
      <section class="card overall" aria-label="Overall">
        <p>
          <strong>{percent(whole)}</strong> of {counted(whole.total, nouns[scope.type])} carry {scope.tag.name}
          {direct > 0 &&
            direct < whole.total &&
            ` (${number(direct)} of those ${field} are directly in this namespace)`}
        </p>
        <Bar bands={bands} tally={whole} scope={scope} />
        <div class="legend">
          {bands.map((band) => (
            <a key={band.colour} href={searchLink(scope, band.values)}>
              <i class={band.colour} />
              <bdi>{band.label}</bdi>
              <span class="muted">{number(sizeOf(band, whole))}</span>
            </a>
          ))}
        </div>
      </section>
      {coverage.namespaces.length > 0 && (
        <LongTable
          label="Coverage by namespace"
          rows={coverage.namespaces}
          head={
            <>
              <th class="w-column">Namespace</th>
              <th>Values</th>
              <th class="w-type right">Classified</th>
              <th class="w-time right">Unclassified</th>
            </>
          }
          cells={({ namespace: under, [field]: tally }) => (
            <>
              <td>
                <a class="object-name" href={coverageLink({ ...scope, under })}>
                  <Icon name="namespace" />
                  <bdi>{dotted(under)}</bdi>
                </a>
              </td>
              <td>
                {tally.total === 0 ? (
                  <span class="muted">No {field}</span>
                ) : (
                  <Bar bands={bands} tally={tally} scope={{ ...scope, under }} />
                )}
              </td>
              <td class="right strong">{percent(tally)}</td>
              <td class="right">
                {tally.none > 0 ? (
                  <a href={searchLink({ ...scope, under })}>{counted(tally.none, nouns[scope.type])}</a>
                ) : (
                  <span class="muted">None</span>
                )}
              </td>
            </>
          )}
        />
      )}
    </>
  );
}

function countedTypes(tag: Tag): TargetType[] {
  return (["table-like", "column"] as const).filter((type) => tag["target-types"].includes(type));
}

function ScopedCoverage({ scope, tags }: { scope: Scope; tags: Tag[] }) {
  const { catalog, tag, under } = scope;
  const coverage = useLoad([catalog, tag.name, under], (signal) => api.coverage(catalog, tag.name, under, signal));
  const trail = under.map((_, depth): [string, string] => [
    under[depth - 1] ?? "All namespaces",
    coverageLink({ ...scope, under: under.slice(0, depth) }),
  ]);
  const pick = (name: string) => replace(coverageLink({ ...scope, tag: { ...tag, name } }));
  const tabs = countedTypes(tag).map((type) => ({
    name: type === "column" ? "Columns" : "Tables",
    href: coverageLink({ ...scope, type }),
    current: type === scope.type,
  }));
  const title = under.length > 0 ? `Coverage of ${dotted(under)}` : "Coverage";
  return (
    <>
      <Heading title={title} trail={trail} about="What is classified, directly or by inheritance, and what is not.">
        <TagSelect tags={tags} value={tag.name} onChange={pick} />
      </Heading>
      <Tabs label="What to count" tabs={tabs} />
      <Await of={coverage}>{(data) => <Chart coverage={data} scope={scope} />}</Await>
    </>
  );
}

export function CoveragePage({ catalog, params }: PageProps) {
  const loaded = useTags(catalog);
  const wanted = params.get("tag");
  const show = (all: Tag[]) => {
    const tags = all.filter((each) => countedTypes(each).length > 0);
    const widest = tags.find((each) => countedTypes(each).length > 1) ?? tags[0];
    const tag = wanted === null ? widest : tags.find(({ name }) => name === wanted);
    if (!tag) {
      return (
        <>
          <Heading title="Coverage" />
          <Empty icon="coverage" title="Nothing to measure">
            <p>Coverage needs a tag that you may read and that applies to tables or columns.</p>
            <a href={link(catalog, "tags")}>See the tags</a>
          </Empty>
        </>
      );
    }
    const types = countedTypes(tag);
    const type = types.find((each) => each === params.get("type")) ?? types[0] ?? "column";
    return <ScopedCoverage scope={{ catalog, tag, under: params.getAll("under"), type }} tags={tags} />;
  };
  return (
    <main tabIndex={-1}>
      <Await of={loaded}>{show}</Await>
    </main>
  );
}
