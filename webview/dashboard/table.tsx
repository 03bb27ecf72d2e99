import * as l10n from "@vscode/l10n";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { IconButton } from "../controls.tsx";

export const PAGE_SIZE = 20;

interface TableProps {
  caption: string;
  /** The column headings, if any. The first column names its row, and the others hold numbers. */
  columns?: string[];
  rows: ComponentChildren[][];
  total?: ComponentChildren[];
  /** It has many columns, so in a narrow panel each row becomes a few lines. */
  stacks?: boolean;
}

export function Table({ caption, columns, rows, total, stacks }: TableProps): VNode {
  const row = ([name, ...cells]: ComponentChildren[]): VNode => (
    <tr>
      <th scope="row">{name}</th>
      {cells.map((cell, at) => (
        <td data-column={cell === "–" ? undefined : columns?.[at + 1]}>{cell}</td>
      ))}
    </tr>
  );
  return (
    <div class={stacks ? "dash-table stacks" : "dash-table"}>
      <table aria-label={caption}>
        {columns && (
          <thead>
            <tr>
              {columns.map((column) => (
                <th scope="col">{column}</th>
              ))}
            </tr>
          </thead>
        )}
        <tbody>{rows.map(row)}</tbody>
        {total && <tfoot>{row(total)}</tfoot>}
      </table>
    </div>
  );
}

interface PagedTableProps extends Omit<TableProps, "rows"> {
  count: number;
  pageSize?: number;
  rowAt(this: void, index: number): ComponentChildren[];
}

/** Builds only the rows of one page, however many there are. */
export function PagedTable({ count, pageSize, rowAt, ...table }: PagedTableProps): VNode {
  const [wanted, setPage] = useState(0);
  const { page, from, to } = findPage(wanted, count, pageSize);
  return (
    <>
      <Table {...table} rows={Array.from({ length: to - from }, (_, offset) => rowAt(from + offset))} />
      <Pager page={page} count={count} size={pageSize} onPage={setPage} />
    </>
  );
}

/** Returns a page's range of rows. The page is clamped, because the list may have shrunk since it was chosen. */
export function findPage(wanted: number, count: number, size = PAGE_SIZE): { page: number; from: number; to: number } {
  const page = Math.max(0, Math.min(wanted, Math.ceil(count / size) - 1));
  return { page, from: page * size, to: Math.min(count, (page + 1) * size) };
}

interface PagerProps {
  page: number;
  count: number;
  size?: number;
  onPage(this: void, page: number): void;
}

export function Pager({ page, count, size = PAGE_SIZE, onPage }: PagerProps): VNode | null {
  if (count <= size) return null;
  const { from, to } = findPage(page, count, size);
  const last = findPage(Infinity, count, size).page;
  // Both ends wrap round, so that the last of many pages is one click away.
  return (
    <div class="dash-pager">
      <IconButton
        icon="chevron-left"
        label={l10n.t("Previous page")}
        onClick={() => onPage(page > 0 ? page - 1 : last)}
      />
      <span class="muted" aria-live="polite">
        {l10n.t("{0}–{1} of {2}", from + 1, to, count)}
      </span>
      <IconButton icon="chevron-right" label={l10n.t("Next page")} onClick={() => onPage(page < last ? page + 1 : 0)} />
    </div>
  );
}
