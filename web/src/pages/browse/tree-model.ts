import * as api from "../../api/calls";
import type { Child, Target } from "../../api/types";
import { asError, filledPage } from "../../lib/load";
import { typeOfKind } from "../../lib/names";
import { Store } from "../../lib/store";

export interface TreeNode {
  catalog: string;
  name: string;
  target: Target;
  parent?: TreeNode;
  depth: number;
  /** Present for a catalog or namespace. */
  branch?: Branch;
}

interface Branch {
  open: boolean;
  children: TreeNode[];
  /** `more`: there is a page to ask for, at `next`. */
  state: "more" | "loading" | "complete" | Error;
  next?: string;
}

/** A node; or the last line of an open branch, which says that it is loading, empty or has failed. */
export type TreeRow = TreeNode | { tailOf: TreeNode; depth: number };

const closed = (): Branch => ({ open: false, children: [], state: "more" });

/** The catalogs and as much of their contents as has been opened. */
export class TreeModel {
  readonly rows = new Store<TreeRow[]>([]);
  private readonly roots: TreeNode[];
  private readonly abort = new AbortController();

  constructor(catalogs: string[]) {
    this.roots = catalogs.map((name) => ({
      catalog: name,
      name,
      target: { type: "catalog" },
      depth: 0,
      branch: closed(),
    }));
    this.flatten();
  }

  dispose(): void {
    this.abort.abort();
  }

  /** Closing forgets the children, so that opening again shows what is there now. */
  setOpen(node: TreeNode, open: boolean): void {
    if (!node.branch || node.branch.open === open) return;
    node.branch = { ...closed(), open };
    if (open) this.loadMore(node);
    else this.flatten();
  }

  async loadMore(node: TreeNode): Promise<void> {
    const branch = node.branch;
    if (!branch || branch.state === "loading" || branch.state === "complete") return;
    branch.state = "loading";
    this.flatten();
    try {
      const pager = api.children(node.catalog, node.target.path ?? [], false);
      const page = await filledPage(pager, branch.next, this.abort.signal);
      for (const child of page.rows) branch.children.push(childNode(node, child));
      branch.next = page.next;
      branch.state = page.next ? "more" : "complete";
    } catch (thrown) {
      branch.state = asError(thrown);
    }
    this.flatten();
  }

  /** The loaded nodes from the catalog down towards the target. */
  pathTo(catalog: string, { type, path = [] }: Target): TreeNode[] {
    const found: TreeNode[] = [];
    let node = this.roots.find((root) => root.name === catalog);
    for (let depth = 0; node; depth++) {
      found.push(node);
      const wanted = depth === path.length - 1 ? type : "namespace";
      node = node.branch?.children.find((child) => child.name === path[depth] && child.target.type === wanted);
    }
    return found;
  }

  private flatten(): void {
    const rows: TreeRow[] = [];
    const add = (node: TreeNode) => {
      rows.push(node);
      if (!node.branch?.open) return;
      node.branch.children.forEach(add);
      if (node.branch.state !== "complete" || node.branch.children.length === 0) {
        rows.push({ tailOf: node, depth: node.depth + 1 });
      }
    };
    this.roots.forEach(add);
    this.rows.set(rows);
  }
}

export function childTarget(parent: Target, child: Child): Target {
  return { type: typeOfKind(child.kind), path: [...(parent.path ?? []), child.name] };
}

function childNode(parent: TreeNode, child: Child): TreeNode {
  return {
    catalog: parent.catalog,
    name: child.name,
    target: childTarget(parent.target, child),
    parent,
    depth: parent.depth + 1,
    branch: child.kind === "namespace" ? closed() : undefined,
  };
}
